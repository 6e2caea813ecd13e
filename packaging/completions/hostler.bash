# shellcheck shell=bash
# The program knows its own commands, flags and clusters.
_hostler() {
  local word words=()
  # Bash makes three words of --flag=value.
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do [[ $word == = ]] || words+=("$word"); done
  mapfile -t COMPREPLY < <("${1/#\~\//$HOME/}" internal complete "${words[@]}" "${2#=}" 2>/dev/null | cut -f1)
  if [[ ${COMPREPLY[0]-} == :files ]]; then
    COMPREPLY=()
    compopt -o default
  fi
}
complete -F _hostler hostler
