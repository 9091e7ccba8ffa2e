extension Completions {
    var fish: String {
        let isAt = "__\(identifier)_is_at"
        func rule(_ command: String?, _ position: String = "", _ rest: String) -> String {
            let condition = command.map { " -n " + Self.fishWord("\(isAt) \"\($0)\"" + position) }
            return "complete -c \(program)\(condition ?? "") \(rest)"
        }
        func rule(_ command: String?, _ option: Option) -> String {
            let value: String =
                switch offer(option.value) {
                case .nothing: option.value == nil ? "" : " -x"
                case .files: " -r -F"
                case .directories:
                    " -x -a '(__fish_complete_directories (commandline -ct | string replace -r -- \"^--[^=]*=\" \"\"))'"
                case .words(let words): " -x -a " + Self.fishWord(words.map(\.text).joined(separator: " "))
                }
            return rule(command, "", "-l \(option.name)\(value) -d \(Self.fishWord(option.summary))")
        }
        let operands = places.flatMap { place -> [String] in
            let offers: [String] =
                switch place.offer {
                case .nothing: []
                case .files: ["-F"]
                case .directories: ["-a '(__fish_complete_directories)'"]
                case .words(let words): words.map { "-a \(Self.fishWord($0.text)) -d \(Self.fishWord($0.summary))" }
                }
            return offers.map { rule(place.command, place.position.map { " \($0)" } ?? "", $0) }
        }
        let options =
            commonOptions.map { rule(nil, $0) }
            + commands.flatMap { command in command.options.map { rule(command.name, $0) } }
        return """
            # Completes \(program) in fish. Written by: \(program) completions fish

            # Whether this command has been typed and, if a position is given, that many operands.
            function \(isAt) --argument-names wanted position
                set -l name ''
                set -l operands 0
                set -l is_value 0
                set -l ended 0
                for word in (commandline -opc)[2..]
                    if test $is_value = 1
                        set is_value 0
                    else if test $ended = 0; and string match -qr -- '^-.' $word
                        if contains -- $word --
                            set ended 1
                        else if contains -- $word \(valuedOptions.map(\.spelling).joined(separator: " "))
                            set is_value 1
                        end
                    else if test -z "$name"
                        contains -- $word help; or set name $word
                    else if contains -- $name \(groups.joined(separator: " "))
                        set name "$name $word"
                    else
                        set operands (math $operands + 1)
                    end
                end
                test "$name" = "$wanted"; or return 1
                test -z "$position"; or test "$position" = $operands
            end

            complete -c \(program) -f
            \((operands + options).joined(separator: "\n"))
            """
    }

    private static func fishWord(_ text: String) -> String {
        "'" + text.map { "'\\".contains($0) ? "\\\($0)" : String($0) }.joined() + "'"
    }
}
