# fish completion for specwave. Load it with: specwave completion fish | source
function __specwave_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l candidates ($words[1] __complete $words[2..] "$word" 2>/dev/null </dev/null)
    switch "$candidates[1]"
        case :file
            __fish_complete_path "$word"
        case :folder
            __fish_complete_directories "$word"
        case '*'
            string join \n -- $candidates
    end
end
complete -c specwave -f -a '(__specwave_complete)'
