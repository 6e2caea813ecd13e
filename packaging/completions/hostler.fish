# The program knows its own commands, flags and clusters.
function __hostler_offers
    set -l words (commandline --current-process --cut-at-cursor --tokenize)
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l offers (hostler internal complete $words[2..] "$typed" 2>/dev/null)
    if test "$offers" = :files
        __fish_complete_path "$typed"
    else
        string join \n -- $offers
    end
end
complete --command hostler --no-files --arguments '(__hostler_offers)'
