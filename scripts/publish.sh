#!/bin/sh
# Brings the manual's tables and pictures up to date with results/. The arguments are mlpbench and a
# folder to work in. For a report's table or picture NAME from results/RESULT.json, a page has:
#
#   <!-- RESULT NAME -->, then the table, then <!-- end -->
#   a link to docs/figures/RESULT/NAME.svg
set -eu
mlpbench=$1 reports=$2

for result in results/*.json; do
    "$mlpbench" report "$result" -o "$reports/$(basename "$result" .json)" >/dev/null
done

grep -oh 'figures/[a-z0-9-]*/[a-z_]*\.svg' README.md docs/*.md | while read -r picture; do
    install -D -m 644 "$reports/${picture#figures/}" "docs/$picture"
done

for page in README.md docs/*.md; do
    awk -v reports="$reports" '
        $0 == "<!-- end -->" { replacing = 0 }
        !replacing { print }
        /^<!-- [a-z0-9-]+ [a-z_]+ -->$/ {
            replacing = 1
            table = reports "/" $2 "/" $3 ".md"
            while ((status = (getline line < table)) > 0) print line
            close(table)
            if (status < 0) { print FILENAME ": no table is called " $2 " " $3 > "/dev/stderr"; exit 1 }
        }
    ' "$page" >"$reports/page.md"
    cmp -s "$reports/page.md" "$page" || cp "$reports/page.md" "$page"
done
echo "The tables in README.md and docs/, and docs/figures, are up to date"
