#compdef specwave
# zsh completion for specwave. After compinit, load it with: source <(specwave completion zsh)
_specwave() {
  local -a candidates
  candidates=(${(f)"$(${words[1]} __complete "${(@)words[2,CURRENT]}" 2>/dev/null </dev/null)"})
  case $candidates[1] in
    :file) compset -P '--*='; _files ;;
    :folder) compset -P '--*='; _files -/ ;;
    *)
      compadd -S '' -- ${(M)candidates:#*=}
      compadd -- ${candidates:#*=}
      ;;
  esac
}
if [[ $funcstack[1] == _specwave ]]; then _specwave "$@"; else compdef _specwave specwave; fi
