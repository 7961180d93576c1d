#compdef tensel
# `tensel complete` lists the words that fit, or fails where a file's name belongs.
local offers
if offers=$(${~words[1]} complete "${(@)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null); then
    local -a described=(${${(f)offers}/$'\t'/:})
    _describe word described
else
    compset -P '*='
    _files
fi
