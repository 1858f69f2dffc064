#!/bin/sh
# Copies a report's pictures into docs/figures, and its tables into README.md, each between the lines
# <!-- NAME --> and <!-- end -->.
set -eu
report=$1
mkdir -p docs/figures
cp "$report/speedup_chart.svg" "$report/batch_figure.svg" docs/figures/
awk -v report="$report" '
    $0 == "<!-- end -->" { replacing = 0 }
    !replacing { print }
    /^<!-- [a-z]+_table -->$/ {
        replacing = 1
        while ((getline line < (report "/" $2 ".md")) > 0) print line
    }
' README.md >"$report/README.new"
cp "$report/README.new" README.md
rm "$report/README.new"
echo "Updated README.md and docs/figures"
