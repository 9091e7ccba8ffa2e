/// What a shell should offer at each place in a program's command line.
///
/// Each script skips the options typed so far, which leaves the command and a count of operands. These tables say what
/// may come next. No script runs the program.
struct Completions {
    struct Word: Equatable {
        let text: String
        var summary: String = ""
    }

    enum Offer: Equatable {
        case nothing, files, directories
        case words([Word])
    }

    struct Place {
        /// Empty before any command, and a group's name before its second word.
        let command: String
        /// How many operands have been typed. Nil for any number.
        let position: Int?
        let offer: Offer
    }

    let program: String
    /// The first words of commands that have two.
    let groups: [String]
    let commonOptions: [Option]
    let commands: [Command<Void>]
    private let choices: [String: [String]]

    init<Action>(_ definition: Program<Action>) {
        program = definition.name
        choices = definition.choices
        commonOptions = definition.options + Option.builtIn
        commands = definition.outlines
        groups = commands.filter { $0.words.count > 1 }.compactMap(\.words.first).unique { $0 }
    }

    /// The program's name, as part of a function's.
    var identifier: String { String(program.map { $0 == "-" ? "_" : $0 }) }

    /// The options whose next word is their value.
    var valuedOptions: [Option] {
        (commonOptions + commands.flatMap(\.options)).filter { $0.value != nil }.unique(by: \.name)
    }

    var places: [Place] {
        func members(of group: String) -> [Word] {
            commands.filter { $0.words.first == group }.map { Word(text: $0.words.last ?? "", summary: $0.summary) }
        }
        let first = commands.map { command -> Word in
            guard command.words.count > 1, let group = command.words.first else {
                return Word(text: command.name, summary: command.summary)
            }
            return Word(text: group, summary: members(of: group).map(\.text).joined(separator: ", "))
        }
        let operands = commands.flatMap { command in
            command.operands.enumerated().map { position, operand in
                Place(command: command.name, position: operand.hasSuffix("...") ? nil : position, offer: offer(operand))
            }
        }
        return [Place(command: "", position: 0, offer: .words(first.unique(by: \.text)))]
            + groups.map { Place(command: $0, position: 0, offer: .words(members(of: $0))) }
            + operands.filter { $0.offer != .nothing }
    }

    func offer(_ placeholder: String?) -> Offer {
        let name = (placeholder ?? "").filter { !"[].".contains($0) }
        if let words = choices[name] { return .words(words.map { Word(text: $0) }) }
        if name.contains("|") { return .words(name.split(separator: "|").map { Word(text: String($0)) }) }
        if ["DIR", "FOLDER"].contains(name) { return .directories }
        return ["FILE", "PATH", "FROM", "TO", "SOURCE"].contains(name) ? .files : .nothing
    }

    /// The part that bash and zsh share. It reads the words before the cursor from `typed`, and the one at the cursor
    /// from `current`; and it runs the statement that `statement` gives for the right offer.
    func dispatch(_ statement: (Offer) -> String) -> String {
        func branch(_ pattern: String, _ offer: Offer) -> String { "        \(pattern)) \(statement(offer)) ;;" }
        func words(_ options: [Option]) -> Offer {
            .words(options.map { Word(text: $0.spelling, summary: $0.summary) })
        }

        // One spelling may take different things in different commands.
        let usual = Dictionary(valuedOptions.map { ($0.name, offer($0.value)) }) { first, _ in first }
        let values =
            commands.flatMap { command in
                command.options.filter { $0.value != nil && offer($0.value) != usual[$0.name] }
                    .map { branch(Self.quoted("\(command.name):\($0.spelling)"), offer($0.value)) }
            } + valuedOptions.filter { offer($0.value) != .nothing }.map { branch("*:" + $0.spelling, offer($0.value)) }
        let options =
            commands.filter { !$0.options.isEmpty }.map { branch(Self.quoted($0.name), words($0.options)) }
        let operands = places.map {
            branch(
                Self.quoted($0.command + ":" + ($0.position.map(String.init) ?? "")) + ($0.position == nil ? "*" : ""),
                $0.offer)
        }
        return """
                local word command='' option='' ended='' count=0
                for word in "${typed[@]}"; do
                    if [[ -n $option ]]; then
                        option=''
                    elif [[ -z $ended && $word == -?* ]]; then
                        case $word in
                        --) ended=1 ;;
                        \(valuedOptions.isEmpty ? "--" : valuedOptions.map(\.spelling).joined(separator: " | "))) option=$word ;;
                        esac
                    else
                        case $command in
                        '') [[ $word == help ]] || command=$word ;;
            \(groups.map { "            \($0)) command=\"\($0) $word\" ;;\n" }.joined())            *) count=$((count + 1)) ;;
                        esac
                    fi
                done
                if [[ -z $ended$option && $current == --*=* ]]; then option=${current%%=*}; fi

                if [[ -n $option ]]; then
                    case $command:$option in
            \(values.joined(separator: "\n"))
                    esac
                elif [[ -z $ended && $current == -* ]]; then
                    case $command in
            \(options.joined(separator: "\n"))
                    esac
                    \(statement(words(commonOptions)))
                else
                    case $command:$count in
            \(operands.joined(separator: "\n"))
                    esac
                fi
            """
    }

    /// One word for bash or zsh.
    static func quoted(_ text: String) -> String { "'" + text.map { $0 == "'" ? "'\\''" : String($0) }.joined() + "'" }
}

extension Array {
    /// The first element with each key, in order.
    fileprivate func unique(by key: (Element) -> String) -> [Element] {
        var seen: Set<String> = []
        return filter { seen.insert(key($0)).inserted }
    }
}
