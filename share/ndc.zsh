#compdef ndc
# Completion for zsh. ndc itself finds the options, files and members.

local -a found
found=(${(f)"$(ndc --complete "${(Q)words[CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)"})
# A leading ~/ must not be quoted.
if compset -P '(|*=)\~/'; then found=(${found#*\~/}); fi
compadd -S '' -- ${(M)found:#*/}
compadd -- ${found:#*/}
(( compstate[nmatches] ))
