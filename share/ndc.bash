# shellcheck shell=bash
# Completion for bash. ndc itself finds the options, files and members.
_ndc() {
  local words word previous="" line=${COMP_LINE:0:COMP_POINT}
  # COMP_WORDS is also split at colons and equals signs, so the line is split again.
  # shellcheck disable=SC2162  # Backslashes are meant to escape.
  read -a words <<<"${line}_"
  word=${words[-1]%_}
  word=${word//[\"\']/}
  if ((${#words[@]} > 1)); then previous=${words[-2]}; fi

  # bash replaces only its own last word, which is $2.
  local lead=${word%"${2//\\/}"} candidate
  COMPREPLY=()
  while IFS= read -r candidate; do
    COMPREPLY+=("${candidate#"$lead"}")
  done < <(ndc --complete "$previous" "$word" 2>/dev/null)
  if [[ ${COMPREPLY[0]:-} == */ ]]; then compopt -o nospace; fi
}
complete -o filenames -F _ndc ndc
