extension Completions {
    var bash: String {
        let body = dispatch { offer in
            switch offer {
            case .nothing: ":"
            case .files: "compopt -o default"
            case .directories: "compopt -o dirnames"
            case .words(let words): "offered+=(\(words.map { Self.quoted($0.text) }.joined(separator: " ")))"
            }
        }
        return """
            # Completes \(program) in bash. Written by: \(program) completions bash
            _\(identifier)() {
                # Bash splits words at = and : too, so the pieces with no space between them are joined again.
                local line=${COMP_LINE:0:COMP_POINT} piece current='' typed=() offered=()
                for piece in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
                    if [[ $line == [[:space:]]* ]]; then
                        typed+=("$current")
                        current=''
                    fi
                    line=${line#"${line%%[![:space:]]*}"}
                    current+=${line:0:${#piece}}
                    line=${line:${#piece}}
                done
                typed=("${typed[@]:1}")

            \(body)

                COMPREPLY=()
                for word in "${offered[@]}"; do
                    if [[ $word == "$2"* ]]; then COMPREPLY+=("$word"); fi
                done
            }
            complete -F _\(identifier) \(program)
            """
    }
}
