#!/bin/sh
# Brings the manual's generated parts up to date. The arguments are mlpbench and a folder to work in.
# A page asks for the table or picture NAME of results/RESULT.json with:
#
#   <!-- RESULT NAME -->, then the table, then <!-- end -->
#   a link to docs/figures/RESULT/NAME.svg
#
# With "manual" or "checks" for RESULT, the block comes from manual_blocks.py or check_blocks.py.
set -eu
mlpbench=$1 reports=$2

mkdir -p "$reports"
basename -s .json results/*.json |
    xargs -P "$(nproc)" -I{} "$mlpbench" report results/{}.json -o "$reports/{}" >/dev/null
python3 "$(dirname "$0")/manual_blocks.py" "$mlpbench" "$reports/manual"
python3 "$(dirname "$0")/check_blocks.py" "$reports/checks"

find README.md docs -name '*.md' | while read -r page; do
    grep -o 'figures/[a-z0-9-]*/[a-z_]*\.svg' "$page" | while read -r picture; do
        install -D -m 644 "$reports/${picture#figures/}" "docs/$picture"
    done

    # A footnote stands once on a page. Where a table was measured is said again if that changed.
    awk -v reports="$reports" '
        function is_repeat(line,    was) {
            if (line !~ /^- Measured on /) return line ~ /^- / && seen[line]++
            was = origin; origin = line
            return line == was
        }
        $0 == "<!-- end -->" { replacing = 0 }
        !replacing { print }
        /^<!-- [a-z0-9-]+ [a-z_]+ -->$/ {
            replacing = 1
            table = reports "/" $2 "/" $3 ".md"
            while ((status = (getline line < table)) > 0) if (!is_repeat(line)) print line
            close(table)
            if (status < 0) { print FILENAME ": no table is called " $2 " " $3 > "/dev/stderr"; exit 1 }
        }
    ' "$page" >"$reports/page.md"
    cmp -s "$reports/page.md" "$page" || cp "$reports/page.md" "$page"
done
echo "The generated parts of README.md and docs/ are up to date"
