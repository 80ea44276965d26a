"""Tiny random models of each family, with the real classes and tokenizers.

Tests import `tiny_models`, `generated` and `spelled`, which run this file in the toolkit's environment.
"""

import json
import subprocess
import sys
from pathlib import Path

BART = {
    "d_model": 32,
    "encoder_layers": 1,
    "decoder_layers": 1,
    "max_position_embeddings": 512,
    "init_std": 0.1,
}
BART |= {f"{s}coder_{k}": n for s in ("en", "de") for k, n in {"attention_heads": 2, "ffn_dim": 64}.items()}
T5 = {"d_model": 32, "d_kv": 16, "d_ff": 64, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 0}
# How each family's model card says to translate English into German: a prefix, codes, and a forced token.
CARDS = {
    "mt5": ("translate English to German: ", {}, None),
    "madlad": ("<2de> ", {}, None),
    "marian": ("", {}, None),
    "marian-many": (">>deu<< ", {}, None),
    "m2m": ("", {"src_lang": "en", "tgt_lang": "de"}, "__de__"),
    "nllb": ("", {"src_lang": "eng_Latn", "tgt_lang": "deu_Latn"}, "deu_Latn"),
    "mbart": ("", {"src_lang": "en_XX", "tgt_lang": "de_DE"}, "de_DE"),
}


def in_toolkit(*arguments):
    from orchestrator.run.environments.environment import Environment

    (environment := Environment.named("transformers")).install()
    return subprocess.check_output([*environment.command("python"), *map(str, arguments)], text=True)


def tiny_models(folder, source, target, *names):
    """Save a model under each name, with a tokenizer that is learned from two files."""
    in_toolkit(__file__, "build", json.dumps([str(folder), str(source), str(target), names]))


def generated(jobs):
    """For each job, the ids and translations that Transformers itself gives, and the ids that ours are."""
    return json.loads(in_toolkit(__file__, "compare", json.dumps(jobs, default=str)))


def spelled(asked):
    """For each family, its codes for some languages, chosen among those of its real tokenizer."""
    return json.loads(in_toolkit(__file__, "spell", json.dumps([asked])))


def learn(path, texts, kind="unigram", symbols=(), size=60, **ids):
    import sentencepiece

    lines = [line for text in texts for line in Path(text).read_text().splitlines()]
    with path.open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter([*lines, "translate English to German: x"]),
            model_writer=file,
            model_type=kind,
            vocab_size=size,
            hard_vocab_limit=False,
            character_coverage=1.0,
            user_defined_symbols=list(symbols),
            minloglevel=2,
            **ids,
        )
    model = sentencepiece.SentencePieceProcessor(str(path))
    return [model.id_to_piece(n) for n in range(3, len(model))]


def numbered(path, pieces):
    path.write_text(json.dumps({piece: n for n, piece in enumerate(dict.fromkeys(pieces))}))
    return str(path)


def tokenizer_and_config(name, folder, texts):
    import transformers as hf
    from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES

    fairseq = ["<s>", "<pad>", "</s>", "<unk>"]
    later = T5 | {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
    if name == "mt5":
        learn(folder / "spiece.model", texts, pad_id=0, eos_id=1, unk_id=2, bos_id=-1)
        return hf.T5Tokenizer.from_pretrained(folder, extra_ids=0), hf.MT5Config, later
    if name == "madlad":  # the real one begins with <unk>, <s> and </s>, and has no <pad>
        learn(folder / "spiece.model", texts, symbols=["<2en>", "<2de>"])
        tokenizer = hf.T5Tokenizer.from_pretrained(folder, extra_ids=0, pad_token="<s>")
        return tokenizer, hf.T5Config, later | {"pad_token_id": 1, "eos_token_id": 2}
    if name.startswith("marian"):
        sides = [folder / "source.spm", folder / "target.spm"]
        pieces = [*learn(sides[0], texts[:1], size=40), *learn(sides[1], texts[1:], size=40)]
        codes = [">>nld<<", ">>deu<<"] * (name == "marian-many")
        vocabulary = numbered(folder / "vocab.json", ["</s>", "<unk>", *codes, *pieces, "<pad>"])
        languages = {"source_lang": "en", "target_lang": "gmw" if codes else "de"}
        tokenizer = hf.MarianTokenizer(*map(str, sides), vocabulary, **languages)
        ids = dict.fromkeys(["pad_token_id", "decoder_start_token_id"], tokenizer.pad_token_id)
        return (
            tokenizer,
            hf.MarianConfig,
            BART | ids | {"scale_embedding": True, "activation_function": "swish"},
        )
    spm = folder / "sentencepiece.bpe.model"
    pieces = learn(spm, texts, "unigram" if name == "mbart" else "bpe", size=100)
    if name == "m2m":
        tokenizer = hf.M2M100Tokenizer(numbered(folder / "vocab.json", fairseq + pieces), str(spm))
    elif name == "nllb":
        tokenizer = hf.NllbTokenizer.from_pretrained(folder, extra_special_tokens=FAIRSEQ_LANGUAGE_CODES)
    else:
        tokenizer = hf.MBart50Tokenizer.from_pretrained(folder)
    more = {"normalize_before": True, "scale_embedding": True, "decoder_start_token_id": 2}
    return tokenizer, (hf.MBartConfig if name == "mbart" else hf.M2M100Config), BART | more


def build(root, source, target, names):
    import torch
    import transformers as hf

    for name in names:
        (folder := Path(root, name)).mkdir()
        tokenizer, kind, settings = tokenizer_and_config(name, folder, [source, target])
        last = max([*tokenizer.get_vocab().values(), *getattr(tokenizer, "lang_token_to_id", {}).values()])
        spare = 0 if name.startswith("marian") else 3  # real models have more rows than pieces
        torch.manual_seed(1)
        model = hf.AutoModelForSeq2SeqLM.from_config(kind(vocab_size=last + 1 + spare, **settings))
        if settings.get("tie_word_embeddings") is False:
            model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight) / 8)
        model.generation_config.update(num_beams=7, max_length=3)  # which the recipe's settings must override
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)


def compare(*jobs):
    import transformers as hf
    from lexicon import Lexicon

    results = []
    for job in jobs:
        prefix, codes, forced = CARDS[job["family"]]
        tokenizer = hf.AutoTokenizer.from_pretrained(job["original"], **codes)
        model, lexicon = hf.AutoModelForSeq2SeqLM.from_pretrained(job["model"]), Lexicon.load(job["lexicon"])
        theirs, ours, translations = [], [], []
        for source, target in job["pairs"]:
            ids = tokenizer(prefix + source, text_target=target, return_tensors="pt")
            theirs.append([ids["input_ids"][0].tolist(), ids.pop("labels")[0].tolist()])
            read, first = lexicon.framed(f"<from:en> <2de> {' '.join(lexicon.segmenter('source')(source))}")
            written = [*first, *lexicon.segmenter("target")(target), "</s>"]
            ours.append([lexicon.numbers(read), lexicon.numbers(written)])
            search = {"num_beams": 1, "max_length": 100, "forced_eos_token_id": None}
            first = forced and tokenizer.convert_tokens_to_ids(forced)
            (output,) = model.generate(**ids, forced_bos_token_id=first, **search)
            translations.append(tokenizer.decode(output[1 + bool(forced) :], skip_special_tokens=True))
        tied = model.get_input_embeddings().weight is model.get_output_embeddings().weight
        results.append({"theirs": theirs, "ours": ours, "translations": translations, "tied": tied})
    print(json.dumps(results))


def spell(asked):
    import adopt
    from transformers.models.m2m_100.tokenization_m2m_100 import FAIRSEQ_LANGUAGE_CODES as M2M
    from transformers.models.mbart50.tokenization_mbart50 import FAIRSEQ_LANGUAGE_CODES as MBART
    from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as NLLB

    codes = {"NLLB": NLLB, "mBART-50": MBART, "M2M-100": [f"__{code}__" for code in M2M["m2m100"]]}
    families = {family.name: family for family in adopt.FAMILIES}
    print(json.dumps({n: [adopt.spelled(x, families[n], codes[n]) for x in asked[n]] for n in asked}))


if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parents[2] / "templates" / "transformers"))
    {"build": build, "spell": spell, "compare": compare}[sys.argv[1]](*json.loads(sys.argv[2]))
