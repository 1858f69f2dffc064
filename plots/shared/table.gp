# Renders Name.tsv as Name.txt, Name.md and the pictures.
#
# A line of the data starts with its kind: title, side (left or right, for each column), head, row,
# group (a row that starts a group), note, or more (the next line of a note).

Data = Name.".tsv"
stats Data using 0 nooutput
Lines = STATS_records
Columns = STATS_columns - 1
array Kind[Lines]
array Text[Lines * Columns]
stats Data using (Kind[$0 + 1] = strcol(1), 0) nooutput
do for [c = 1:Columns] {
    stats Data using (Text[$0 * Columns + c] = exact_text(c + 1), 0) nooutput
}

Head = 3
field(line, c) = Text[(line - 1) * Columns + c]
is_right(c) = field(2, c) eq "right"
repeated(piece, count) = count < 1 ? "" : count % 2 ? piece.repeated(piece, count - 1) \
                                                     : repeated(piece.piece, count / 2)
LastRow = Head + int(sum [line = 1:Lines] (Kind[line] eq "row" || Kind[line] eq "group"))

# Plain text.

array Characters[Columns]
do for [c = 1:Columns] {
    Characters[c] = 0
    do for [line = Head:LastRow] { Characters[c] = larger(Characters[c], strlen(field(line, c))) }
}
set print Name.".txt"
print field(1, 1)
print ""
do for [line = Head:LastRow] {
    Out = ""
    Owed = 0
    do for [c = 1:Columns] {
        Padding = Characters[c] - strlen(field(line, c))
        Owed = Owed + (is_right(c) ? Padding : 0)
        if (field(line, c) ne "") {
            Out = Out.repeated(" ", Owed).field(line, c)
            Owed = 0
        }
        Owed = Owed + 2 + (is_right(c) ? 0 : Padding)
    }
    if (Kind[line] eq "group") { print "" }
    print Out
    if (line == Head) { print repeated("-", int(sum [c = 1:Columns] (Characters[c] + 2)) - 2) }
}
print ""
do for [line = LastRow + 1:Lines] { print (Kind[line] eq "more" ? "  " : "").field(line, 1) }

# Markdown. Halving the text keeps the recursion shallow.

Special = '\`*_[]<>|&~$'
is_plain(s) = (sum [k = 1:strlen(Special)] strstrt(s, Special[k:k])) == 0
escaped(s) = is_plain(s) ? s : strlen(s) == 1 ? '\'.s \
           : escaped(s[1:strlen(s) / 2]).escaped(s[strlen(s) / 2 + 1:*])
set print Name.".md"
do for [line = Head:LastRow] {
    Out = "|"
    do for [c = 1:Columns] { Out = Out." ".escaped(field(line, c))." |" }
    print Out
    if (line == Head) {
        Out = "|"
        do for [c = 1:Columns] { Out = Out.(is_right(c) ? "--:|" : ":--|") }
        print Out
    }
}
Out = ""
do for [line = LastRow + 1:Lines] {
    if (Kind[line] eq "note") {
        print Out
        Out = "-"
    }
    Out = Out." ".escaped(field(line, 1))
}
print Out
unset print

# Pictures, ruled as a journal rules them.

do for [i = 1:|Text|] { Text[i] = drawable(Text[i]) }
MostRows = 80
MostNotes = 30
Shown = smaller(LastRow, Head + MostRows)
NoteSize = 11
RowHeight = 21
NoteHeight = 15
Margin = 16
Gap = 20

# A column of dashes is left out.
array Left[Columns + 1]
Left[1] = Margin
do for [c = 1:Columns] {
    Widest = 1.08 * pixels(field(Head, c), FontSize)
    do for [line = Head + 1:Shown] { Widest = larger(Widest, pixels(field(line, c), FontSize)) }
    Filled = sum [line = Head + 1:Shown] (field(line, c) ne "–" && field(line, c) ne "")
    Left[c + 1] = Left[c] + (Filled > 0 ? Widest + Gap : 0)
}
Right = Left[Columns + 1] - Gap

# A note's lines are joined again where the table is wide enough.
array Notes[MostNotes]
array Indents[MostNotes]
NoteCount = 0
Widest = Right - Margin
IsCut = Shown < LastRow
do for [line = LastRow + 1:Lines] {
    Joined = Kind[line] eq "more" ? Notes[NoteCount]." ".field(line, 1) : ""
    if (Joined ne "" && Indents[NoteCount] + pixels(Joined, NoteSize) <= Right - Margin) {
        Notes[NoteCount] = Joined
        continue
    }
    if (NoteCount == MostNotes) {
        IsCut = 1
        break
    }
    NoteCount = NoteCount + 1
    Notes[NoteCount] = field(line, 1)
    Indents[NoteCount] = Kind[line] eq "more" ? 10 : 0
    Widest = larger(Widest, Indents[NoteCount] + pixels(Notes[NoteCount], NoteSize))
}
Width = ceil(Widest) + 2 * Margin

row_y(line) = 56 + RowHeight * (line - Head) + (line > Head ? 5 : 0)
Bottom = row_y(Shown) + 13
note_y(note) = Bottom + 2 + NoteHeight * note
Height = note_y(NoteCount + IsCut) + Margin

set label "".field(1, 1) at Margin, 22 left font bold(15) textcolor rgb Ink
do for [line = Head:Shown] {
    do for [c = 1:Columns] {
        if (Left[c + 1] == Left[c]) { continue }
        Font = line == Head ? bold(FontSize) : font(FontSize)
        if (is_right(c)) {
            set label "".field(line, c) at Left[c + 1] - Gap, row_y(line) right font Font textcolor rgb Ink
        } else {
            set label "".field(line, c) at Left[c], row_y(line) left font Font textcolor rgb Ink
        }
    }
    if (Kind[line] eq "group") {
        set arrow from Margin, row_y(line) - 11 to Right, row_y(line) - 11 nohead linecolor rgb Grey linewidth 0.6
    }
}
do for [note = 1:NoteCount] {
    set label "".Notes[note] at Margin + Indents[note], note_y(note) left \
        font font(NoteSize) textcolor rgb Faint
}
if (IsCut) {
    set label "This picture shows only the start. ".Name.".txt has it all." \
        at Margin, note_y(NoteCount + 1) left font bold(NoteSize) textcolor rgb Ink
}
set arrow from Margin, row_y(Head) - 15 to Right, row_y(Head) - 15 nohead linecolor rgb Ink linewidth 1.4
set arrow from Margin, row_y(Head) + 12 to Right, row_y(Head) + 12 nohead linecolor rgb Ink linewidth 0.7
set arrow from Margin, Bottom to Right, Bottom nohead linecolor rgb Ink linewidth 1.4

unset border
unset tics
unset key
set margins 0, 0, 0, 0
do for [Format = 1:|Formats|] {
    eval OpenPicture
    plot [0:Width][Height:0] -1 with lines linecolor rgb "white"
    unset output
}
