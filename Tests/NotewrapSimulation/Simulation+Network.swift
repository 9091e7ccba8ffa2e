import Notewrap

extension Simulation {
    enum Mishap: String, CaseIterable {
        case requestLost = "request lost"
        case replyLost = "reply lost"
        case repeated = "request repeated"
        case delayed = "request delayed"
        case overtaken = "overtaken by another device"
        case relayCrash = "relay loses power"
    }

    func carry(_ call: Call) throws -> SimulatedRelay.Answer {
        // Time passes at the relay while a device retries, so that a hold on appends runs out.
        relay.disk.machine.clock.sleep(milliseconds: 100)
        if !delayed.isEmpty, chance.oneIn(4) { _ = relay.answer(delayed.remove(at: chance.below(delayed.count))) }
        guard odds > 0, chance.oneIn(call.route == .append ? odds / 2 : odds * 2),
            let mishap = chance.pick(Mishap.allCases)
        else {
            return relay.answer(call)
        }
        count("fault", mishap.rawValue, call.route.rawValue)
        switch mishap {
        case .requestLost: break
        case .replyLost: _ = relay.answer(call)
        case .delayed:
            var late = call
            late.completion = { _ in }
            delayed.append(late)
        case .repeated:
            _ = relay.answer(call)
            return relay.answer(call)
        case .overtaken:
            if chance.oneIn(12) { restoreRelay() }
            if let other = chance.pick(devices.filter { !$0.isRunning && $0.machine.plan == nil }) {
                work(on: other)
                note("  \(other.name) syncs meanwhile")
                try underFaults(other) { _ = try syncMendingAll(other) }
                if chance.oneIn(20) { try prune(from: other) }
            }
            return relay.answer(call)
        case .relayCrash:
            relay.disk.machine.plan = (.powerCut, chance.below(30))
            let answer = relay.answer(call)
            let hasAnswered = relay.disk.machine.struck == nil
            if relay.crash(cuttingPower: true) { count("fault", "unflushed writes vanish") }
            if hasAnswered { return answer }
        }
        throw SimulatedRelay.unreachable
    }
}
