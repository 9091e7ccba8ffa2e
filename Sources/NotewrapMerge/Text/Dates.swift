/// Makes one word of a date with its time. One side's day in the other's month is a date that nobody wrote.
enum Dates {
    /// Months, days and times of day, in English, German, French, Spanish, Portuguese, Italian, Dutch and Russian.
    private static let names: Vocabulary = Vocabulary(
        """
        january february march april may june july august september october november december
        jan feb mar apr jun jul aug sep sept oct nov dec
        monday tuesday wednesday thursday friday saturday sunday mon tue tues wed thu thur thurs fri sat sun
        today tomorrow tonight yesterday noon midnight morning afternoon evening night
        januar februar märz mai juni juli oktober dezember okt dez
        montag dienstag mittwoch donnerstag freitag samstag sonntag heute morgen
        janvier février mars avril juin juillet août septembre octobre novembre décembre
        lundi mardi mercredi jeudi vendredi samedi dimanche demain
        enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
        lunes martes miércoles jueves viernes sábado domingo mañana
        janeiro fevereiro março maio junho julho setembro outubro novembro dezembro
        gennaio febbraio aprile maggio giugno luglio settembre ottobre dicembre
        januari februari maart mei augustus
        января февраля марта апреля мая июня июля августа сентября октября ноября декабря
        янв фев мар апр июн июл авг сен окт ноя дек
        понедельник вторник среда среду четверг пятница пятницу суббота субботу воскресенье сегодня завтра
        """)

    /// What is part of a date only before another part.
    private static let prefixes: Vocabulary = Vocabulary(
        """
        next this last first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
        fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth twenty thirty
        nächsten diesen letzten
        """)

    private static let numerals: Vocabulary = Vocabulary("〇 零 一 二 三 四 五 六 七 八 九 十")

    /// What is part of a date only after another part.
    private static let suffixes: Vocabulary = Vocabulary(
        "am pm a.m p.m utc gmt cet cest est edt pst pdt uhr h г года 年 月 日 号 時 时 点 點 分 秒")

    /// What may stand between two parts.
    private static let links: Vocabulary = Vocabulary(
        "at of on in the from to until um den à le de del a las às alle om в 上 下 午 前 後 の 星 期 周 曜 火 水 木 金 土")

    /// The most spaces, signs and links between two parts of one date.
    private static let longestGap: Int = 6

    static func joining(_ pieces: [Words.Piece], of text: [UInt8]) -> [Words.Piece] {
        var result: [Words.Piece] = []
        var index = 0
        while index < pieces.count {
            var last = index
            if isPart(pieces[index]) || isPrefix(pieces[index]) {
                while let next = part(after: last, in: pieces) { last = next }
            }
            let whole = text[pieces[index].text.startIndex..<pieces[last].text.endIndex]
            result.append(Words.Piece(text: whole, kind: last > index ? .word : pieces[index].kind))
            index = last + 1
        }
        return result
    }

    private static func isPart(_ piece: Words.Piece) -> Bool {
        piece.text.leadingDigits > 0 || (piece.kind == .word && names.contains(piece.text.lowercased))
            || (piece.kind == .ideograph && numerals.contains(piece.text))
    }

    private static func isPrefix(_ piece: Words.Piece) -> Bool {
        piece.kind == .word && prefixes.contains(piece.text.lowercased)
    }

    private static func part(after last: Int, in pieces: [Words.Piece]) -> Int? {
        for index in pieces.indices.dropFirst(last + 1).prefix(longestGap + 1) {
            let piece = pieces[index]
            if piece.kind == .newline || piece.text.first == .pipe { return nil }
            if piece.kind == .space || piece.kind == .sign { continue }
            let word = piece.text.lowercased
            if isPart(piece) || suffixes.contains(word) { return index }
            // A word between a day and a year is a month, in any language.
            let isMonth =
                (1...2).contains(pieces[last].text.leadingDigits)
                && pieces.dropFirst(index + 2).first?.text.leadingDigits == 4
            if !isMonth, !links.contains(word), !isPrefix(piece) { return nil }
        }
        return nil
    }
}
