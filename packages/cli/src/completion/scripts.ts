// Both scripts ask `muster completion` at each Tab, and read its answer as lines: a kind, then the words.
// No word passes through `eval`, `compgen -W` or any other expansion.

export function bashScript(commands: readonly string[]): string {
  return `# Completion for Muster's commands, from: muster completion bash
_muster_complete() {
  local -a answer
  mapfile -t answer < <(muster completion bash --line="\${COMP_LINE:0:COMP_POINT}" --replaced="$2" 2>/dev/null)
  COMPREPLY=("\${answer[@]:1}")
  case \${answer[0]-} in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
  esac
}
complete -F _muster_complete ${commands.join(' ')}`;
}

export function zshScript(commands: readonly string[]): string {
  return `#compdef ${commands.join(' ')}
# Completion for Muster's commands, from: muster completion zsh
_muster() {
  local -a answer
  answer=("\${(@f)$(muster completion zsh --line="\${(j: :)words[1,CURRENT-1]} $QIPREFIX$PREFIX" 2>/dev/null)}")
  case $answer[1] in
    files) compset -P 1 '--*='; _files ;;
    folders) compset -P 1 '--*='; _files -/ ;;
    words) shift answer; compadd -a answer ;;
    *) return 1 ;;
  esac
}
# As a file in fpath, this is itself the body of the function.
if [[ $funcstack[1] == _muster ]]; then _muster "$@"; else compdef _muster ${commands.join(' ')}; fi`;
}
