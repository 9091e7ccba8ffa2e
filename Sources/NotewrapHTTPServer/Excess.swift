/// A limit that a caller has gone past.
enum Excess {
    case connections, connectionsFromAddress, timeForHead, timeForBody, bodyMemory, headSize
    case bodySize(limit: Int)
}

extension HTTPServer.Limits {
    func refusal(of excess: Excess) -> HTTPResponse {
        func busy(_ limit: String, seconds: Int, closing: Bool) -> HTTPResponse {
            var response = HTTPResponse.error(429, code: "rate_limited", message: "\(limit) Try again in \(seconds) s.")
            response.headers["Retry-After"] = "\(seconds)"
            response.headers["Connection"] = closing ? "close" : nil
            return response
        }
        func late(_ limit: String) -> HTTPResponse {
            .error(408, code: "too_slow", message: "\(limit) Nothing was stored. Try again on a faster line.")
        }
        return switch excess {
        case .connections: busy("The limit of \(connections) connections is reached.", seconds: 5, closing: true)
        case .connectionsFromAddress:
            busy(
                "The limit of \(connectionsPerAddress) connections from one address is reached.", seconds: 5,
                closing: true)
        case .bodyMemory:
            busy(
                "Bodies in transit are at the limit of \(bodyMemory) bytes in all, \(bodyMemoryPerGroup) for one "
                    + "account, or \(bodyMemoryPerSender) for one sender.", seconds: 1, closing: false)
        case .timeForHead: late("The request's headers took over the limit of \(idleSeconds) s.")
        case .timeForBody:
            late(
                "The request's body took over the limit of \(graceSeconds) s and 1 s for each 1,000 bytes, "
                    + "or paused for \(idleSeconds) s.")
        case .headSize:
            .error(
                431, code: "too_large",
                message: "The request line and headers are over the limit of \(connectionMemory) bytes.")
        case .bodySize(let limit):
            .error(413, code: "too_large", message: "The request's body is over the limit of \(limit) bytes.")
        }
    }
}
