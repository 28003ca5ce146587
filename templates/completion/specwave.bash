# bash completion for specwave. Load it with: source <(specwave completion bash)
_specwave() {
  local line=${COMP_LINE:0:COMP_POINT} words candidate
  read -ra words <<<"$line"
  [[ $line == *[[:space:]] ]] && words+=("")
  local word=${words[${#words[@]} - 1]//[\"\']/}
  # Readline replaces only the end of a word that holds "=", ":" or "@"; that end is $2.
  local head=${word%"$2"}
  COMPREPLY=()
  while IFS= read -r candidate; do
    case $candidate in
      :file) compopt -o default 2>/dev/null ;;
      :folder) compopt -o dirnames 2>/dev/null ;;
      *)
        [[ $candidate == *= ]] && compopt -o nospace 2>/dev/null
        COMPREPLY+=("${candidate#"$head"}")
        ;;
    esac
  done < <("$1" __complete "${words[@]:1}" 2>/dev/null </dev/null)
}
complete -F _specwave specwave
