package term

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Table is rows of cells under a heading row. On a terminal the last column wraps between words.
type Table struct {
	Head []string
	// RightAligned is the index of the column that holds numbers.
	RightAligned int

	rows   [][]string
	styles []Style
}

// Add adds a row, which has a cell for each column.
func (t *Table) Add(style Style, cells []string) {
	t.rows, t.styles = append(t.rows, cells), append(t.styles, style)
}

// Write prints the table, and reports whether it has any rows. Without rows it prints nothing.
func (t *Table) Write(s *Stream) bool {
	// No column but the last grows beyond widestColumn. On a terminal, a longer cell ends its line, and the row
	// continues on the next line.
	const widestColumn, narrowestLastColumn = 34, 16
	if len(t.rows) == 0 {
		return false
	}
	rows, styles := append([][]string{t.Head}, t.rows...), append([]Style{Bold}, t.styles...)
	last := len(t.Head) - 1
	widths := make([]int, last)
	for _, row := range rows {
		for column, cell := range row[:last] {
			widths[column] = max(widths[column], min(utf8.RuneCountInString(cell), widestColumn))
		}
	}
	for i, row := range rows {
		start := ""
		for column, cell := range row[:last] {
			width := widths[column]
			if s.width > 0 && utf8.RuneCountInString(cell) > width {
				s.Line("%s", s.Paint(styles[i], start+cell))
				start, cell = strings.Repeat(" ", utf8.RuneCountInString(start)), ""
			}
			if column != t.RightAligned {
				width = -width
			}
			start += fmt.Sprintf("%*s  ", width, cell)
		}
		switch room := s.width - utf8.RuneCountInString(start); {
		case s.width == 0 || utf8.RuneCountInString(row[last]) <= room:
			s.Line("%s", s.Paint(styles[i], start+row[last]))
		case room >= narrowestLastColumn:
			s.Prose(styles[i], start, row[last])
		default:
			s.Line("%s", s.Paint(styles[i], strings.TrimRight(start, " ")))
			s.Prose(styles[i], "    ", row[last])
		}
	}
	return true
}
