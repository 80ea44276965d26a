#!/usr/bin/env bash
# The demo of currey2019 as a researcher would script it: stock commands, one after another.
# recipes.py sets the sizes from the recipe, and puts the demo's raw corpora into corpora/.
# shellcheck disable=SC2154,SC2086
set -euo pipefail

for side in corpora/*/*.txt; do
  corpus=$(basename "$(dirname "$side")") l=$(basename "$side" .txt)
  sacremoses -q -l "$l" tokenize < "$side" > "$corpus.tok.$l"
done
for l in de ru en; do
  cat ./?_pivot.tok."$l" | sacremoses -q train-truecase -m "case.$l" > /dev/null
  for file in ./*.tok."$l"; do sacremoses -q truecase -m "case.$l" < "$file" > "${file/.tok./.tc.}"; done
done
cat ./?_pivot.tc.* | subword-nmt learn-bpe -s "$merges" > codes
for file in ./*.tc.*; do subword-nmt apply-bpe -c codes < "$file" > "${file/.tc./.}"; done
for pair in x:de y:ru; do
  c=${pair%:*} l=${pair#*:}
  paste "${c}_pivot.$l" "${c}_pivot.en" | shuf -n "$subset_lines" > both
  cut -f1 both > "${c}_subset.$l"
  cut -f2 both > "${c}_subset.en"
done

tag() { sed "s/.*/<2$1> & <2$1>/"; }
decode() { tag "$2" | sockeye-translate -m "$1" --beam-size 5 --batch-size 32 --use-cpu; }
# Arguments are SOURCE:TARGET pairs of files, whose names end in their language.
mix() { for part in "$@"; do paste <(tag "${part##*.}" < "${part%:*}") "${part#*:}"; done; }
both() { echo "$1:$2 $2:$1"; }

train() {
  local name=$1 parent=$2 dev=$3 start
  shift 3
  mix "$@" | shuf > both && cut -f1 both > train.source && cut -f2 both > train.target
  mix $dev > both && cut -f1 both > dev.source && cut -f2 both > dev.target
  start="$scratch"
  if [ -n "$parent" ]; then
    start="$tuning --params $parent/params.best"
    start+=" --source-vocab $parent/vocab.src.0.json --target-vocab $parent/vocab.trg.0.json"
  fi
  sockeye-train -s train.source -t train.target -vs dev.source -vt dev.target $start --use-cpu -o "$name"
}

subsets="$(both x_subset.de x_subset.en) $(both y_subset.ru y_subset.en)"
parallel=${subsets//subset/pivot}
pivot_dev="$(both dev.de dev.en) $(both dev.ru dev.en)"
direct_dev=$(both dev.de dev.ru)
bt_pivot() { for l in de ru; do decode "$1" "$l" < mono.en > "$1.mono.$l"; done; }
bt_parallel() { decode "$1" ru < x_subset.en > "$1.x.ru" && decode "$1" de < y_subset.en > "$1.y.de"; }
pivot_of() { both "$1.mono.de" "$1.mono.ru"; }
parallel_of() { echo "$1.x.ru:x_subset.de $1.y.de:y_subset.ru"; }

m=multilingual
train $m "" "$pivot_dev" $parallel
train copied "" "$pivot_dev" $parallel mono.en:mono.en
bt_pivot $m
bt_parallel $m
decode $m ru < x_subset.de > direct.ru
decode $m de < y_subset.ru > direct.de
train lakew $m "$direct_dev" $subsets direct.ru:x_subset.de direct.de:y_subset.ru
train back-translation $m "$pivot_dev" $subsets $m.mono.de:mono.en $m.mono.ru:mono.en
# shellcheck disable=SC2046
{
  train firat $m "$direct_dev" $subsets $(parallel_of $m)
  train pivot-scratch "" "$direct_dev" $subsets $(pivot_of $m)
  train pivot-finetune $m "$direct_dev" $subsets $(pivot_of $m)
  train combined $m "$direct_dev" $subsets $(pivot_of $m) $(parallel_of $m)
  for model in pivot-scratch pivot-finetune combined; do bt_pivot $model; done
  bt_parallel combined
  train pivot-scratch-iter2 "" "$direct_dev" $subsets $(pivot_of pivot-scratch)
  train pivot-finetune-iter2 pivot-finetune "$direct_dev" $subsets $(pivot_of pivot-finetune)
  train combined-iter2 combined "$direct_dev" $subsets $(pivot_of combined) $(parallel_of combined)
}

restore() { sed -E 's/@@( |$)//g' | sacremoses -q detruecase | sacremoses -q -l "$1" detokenize; }
for pair in de:ru ru:de; do
  from=${pair%:*} into=${pair#*:}
  for model in $m lakew firat copied back-translation {pivot-scratch,pivot-finetune,combined}{,-iter2}; do
    decode "$model" "$into" < "test.$from" | restore "$into" > "out.$model.$into"
  done
  for model in $m copied back-translation; do
    decode "$model" en < "test.$from" > between
    decode "$model" "$into" < between | restore "$into" > "out.$model-pivot.$into"
  done
  for rival in firat $m-pivot; do
    sacrebleu "corpora/test/$into.txt" -i "out.$rival.$into" out.*."$into" -m bleu chrf --paired-bs -f text
  done
done
