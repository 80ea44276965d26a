"""The stock side of the rows for pretrained models: `generate`, and Seq2SeqTrainer with its defaults."""

import sys
from pathlib import Path

import transformers as hf

PROMPT = "translate English to German: "

name, task, source, target, *rest = sys.argv[1:]
tokenizer, model = hf.AutoTokenizer.from_pretrained(name), hf.AutoModelForSeq2SeqLM.from_pretrained(name)
lines = [PROMPT + line for line in Path(source).read_text().splitlines()]
if task == "translate":
    with Path(target).open("w") as file:
        for start in range(0, len(lines), 32):
            batch = tokenizer(lines[start : start + 32], padding=True, return_tensors="pt")
            outputs = model.generate(**batch, num_beams=4, max_new_tokens=256)
            print(*tokenizer.batch_decode(outputs, skip_special_tokens=True), sep="\n", file=file)
else:
    pairs, left = [], int(rest[0])
    for line, translation in zip(lines, Path(target).read_text().splitlines(), strict=True):
        if left > 0:
            pairs.append(tokenizer(line, text_target=translation))
            left -= len(pairs[-1]["labels"])
    arguments = hf.Seq2SeqTrainingArguments("stock", num_train_epochs=1)
    collator = hf.DataCollatorForSeq2Seq(tokenizer, model)
    hf.Seq2SeqTrainer(model, arguments, train_dataset=pairs, data_collator=collator).train()
