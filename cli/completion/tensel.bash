# Completion for bash. `tensel complete` lists the words that fit, or fails where a file's name belongs.
_tensel() {
    local word words=() offers
    # Bash makes a word of each "=", and replaces only what follows it.
    for word in "${COMP_WORDS[@]:1:COMP_CWORD}"; do
        [[ $word == = ]] || words+=("$word")
    done
    [[ $word == = ]] && words+=("")

    COMPREPLY=()
    if ! offers=$("${COMP_WORDS[0]/#\~/$HOME}" complete "${words[@]}" 2>/dev/null); then
        compopt -o default
    elif [[ $offers ]]; then
        mapfile -t COMPREPLY < <(cut -f 1 <<<"$offers")
    fi
}
complete -F _tensel tensel
