extension Completions {
    /// It works both as a file in `fpath` and when it is sourced.
    var zsh: String {
        let body = dispatch { offer in
            switch offer {
            case .nothing: return ":"
            case .files: return "finder=(_files)"
            case .directories: return "finder=(_files -/)"
            case .words(let words):
                let entries = words.map { Self.quoted($0.text + ($0.summary.isEmpty ? "" : ":" + $0.summary)) }
                return "offered+=(\(entries.joined(separator: " ")))"
            }
        }
        return """
            #compdef \(program)
            # Completes \(program) in zsh. Written by: \(program) completions zsh
            _\(program)() {
                local current=$PREFIX
                local -a typed offered finder
                typed=("${(@)words[2,CURRENT-1]}")

            \(body)

                if [[ -n $option && $current == $option=* ]]; then compset -P 1 '*='; fi
                if (($#finder)); then "${finder[@]}"; else _describe \(program) offered; fi
            }
            if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
                _\(program) "$@"
            else
                compdef _\(program) \(program)
            fi
            """
    }
}
