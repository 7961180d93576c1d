# Completion for fish. `tensel complete` lists the words that fit, or fails where a file's name belongs.
function __tensel_offers
    set -l words (commandline --tokenize --current-process --cut-at-cursor)
    set -l typed (commandline --current-token --cut-at-cursor)
    $words[1] complete $words[2..] "$typed" 2>/dev/null
end

complete --command tensel --no-files --arguments '(__tensel_offers)'
complete --command tensel --force-files --condition 'not __tensel_offers >/dev/null'
