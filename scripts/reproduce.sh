#!/usr/bin/env bash
# The commands behind `make`, `make full` and `make audit`.
# Usage: reproduce.sh short|full|audit FOLDER
set -uo pipefail
cd "$(dirname "$0")/.." || exit 2
out=${2:?usage: $0 short|full|audit FOLDER}
variants=avx2,canonical,hypercube,lanes,small
results=()
worst=0

# A step that fails does not stop the others, so that the page can show what it found.
step() {
    echo "== sigscope $*" >&2
    .venv/bin/sigscope "$@"
    local status=$?
    if ((status > 3)); then exit "$status"; fi
    if ((status > 0 && (worst == 0 || status < worst))); then worst=$status; fi
}

# measure NAME ARGUMENT...: a step whose result file, NAME.json, goes into the page.
measure() {
    local file=$out/$1.json
    shift
    rm -f "$file"
    step "$@" --json "$file"
    if [ -f "$file" ]; then results+=("$file"); fi
}

audit_biscuit() {
    measure audit audit 'biscuit-*/*' --engine taint,residue
    measure audit-matrix audit 'biscuit-128f/*' --engine taint --matrix --runs 1
    measure audit-timing audit biscuit-128f/hypercube biscuit-128f/lanes ct-tests/kernels/*/ \
        --engine timing
    measure audit-trace audit 'biscuit-*/lanes' --engine trace
}

case $1 in
short)
    # The verdicts rest on exact counts, so this machine's own figures can do with fewer runs.
    measure tables tables --runs 20 --out "$out"
    measure params params
    measure sweep sweep --variant canonical,hypercube,lanes --parties 8,32,256,1024 --runs 10
    # Left to `make audit`, as they take minutes: ref, masked, and forcing in the paper's variants.
    measure audit audit biscuit-128f/{lanes,small} --engine taint,residue --runs 1 --search 0.1
    measure audit-paper audit biscuit-128f/{avx2,canonical,hypercube} \
        --engine taint,residue --runs 1 --search 0
    measure audit-timing audit biscuit-128f/hypercube --engine timing --budget 6
    measure audit-trace audit biscuit-128f/lanes --engine trace
    ;;
full)
    measure tables tables --full --out "$out"
    measure params params
    measure sweep sweep biscuit --level all --variant $variants --budget 3
    measure schemes sweep '*' --level I --budget 5
    measure banquet-sweep sweep banquet --level III,V --budget 3
    audit_biscuit
    measure audit-related audit 'mqdss-*' banquet-l1-n16 banquet-l1-n255 '[bh]*-n57' '[bh]*-n256' \
        --engine taint,residue --runs 1
    step plot "${results[@]}" --out "$out/figures"
    ;;
audit)
    audit_biscuit
    exit "$worst"
    ;;
esac
step report "${results[@]}" --out "$out/report.html"
# `make audit` is the gate. Here a noisy machine should still get its page, which says so.
if ((worst == 3)); then
    echo "warning: an audit or a figure was inconclusive; the page says which, and why." >&2
    exit 0
fi
exit "$worst"
