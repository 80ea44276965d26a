"""A model's pieces and languages, and how text becomes those pieces. It needs neither torch nor Transformers.

The model's own tokenizer is never changed. Where that would give <unk>, the characters come out one by one,
so that they can be counted, or added as further rows of the model.
"""

import json
import re
import shutil
import sys
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

FILE = "lexicon.json"
PRIVATE_USE = 0xF0000  # characters from here on are unknown to every tokenizer, and pass its normalizer
PLUMBING = re.compile(r"<\S+>|@@$")  # pieces that `orch corpus collect` would take for its own
TAGS = re.compile(r"<from:(\S+)> <2(\S+)> ")


@dataclass
class Lexicon:
    folder: Path  # with the tokenizer, as tokenizer.json or as source.spm and target.spm
    family: dict
    pieces: list[str]  # one for each row of the model's embeddings
    reserved: list[str]  # those that are no text, such as </s> and the codes of languages
    protected: list[str]  # characters that are kept from the tokenizer, which would replace them
    languages: dict[str, str]  # the model's name for each of the recipe's codes
    reads: list[str]
    writes: list[str]

    @staticmethod
    def load(folder):
        return Lexicon(Path(folder), **json.loads(Path(folder, FILE).read_bytes()))

    def save(self, folder):
        """Write it into a folder, along with its tokenizer."""
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        fields = {name: value for name, value in asdict(self).items() if name != "folder"}
        Path(folder, FILE).write_text(json.dumps(fields, ensure_ascii=False))

    def publish(self, step):
        """Write the outputs of a step that makes a vocabulary."""
        self.save(step / "subwords")
        (step / "vocabulary.txt").write_text("".join(f"{piece}\n" for piece in self.pieces))

    @cached_property
    def ids(self):
        return {piece: number for number, piece in enumerate(self.pieces)}

    @cached_property
    def ordinary(self):
        """The pieces that text may become."""
        return {piece for piece in self.pieces if not PLUMBING.search(piece)} - set(self.reserved)

    def tokenizer(self, side):
        """The model's own function from a line to pieces. Text that it does not know comes out as it is."""
        if (spm := self.folder / f"{side}.spm").exists():
            from sentencepiece import SentencePieceProcessor

            return SentencePieceProcessor(str(spm), out_type=str).encode
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        normalizer, tokenizer.normalizer, tokenizer.encode_special_tokens = tokenizer.normalizer, None, True

        def tokenize(line):
            text = normalizer.normalize_str(line) if normalizer else line
            found = tokenizer.encode(text, add_special_tokens=False)
            if "<unk>" not in (pieces := found.tokens):
                return pieces
            return [
                text[a:b] if piece == "<unk>" else piece
                for piece, (a, b) in zip(pieces, found.offsets, strict=True)
            ]

        return tokenize

    def segmenter(self, side):
        """The function from a line to pieces, each of which is an ordinary one or a single character."""
        tokenize, ordinary = self.tokenizer(side), self.ordinary
        hide = {ord(character): PRIVATE_USE + n for n, character in enumerate(self.protected)}
        show = {hidden: character for character, hidden in hide.items()}

        def parts(piece):
            while piece:
                end = next((n for n in range(min(len(piece), 32), 1, -1) if piece[:n] in ordinary), 1)
                yield piece[:end].translate(show)
                piece = piece[end:]

        def segment(line):
            pieces = tokenize(" ".join(line.translate(hide).split()))
            return pieces if ordinary.issuperset(pieces) else [part for p in pieces for part in parts(p)]

        return segment

    @cached_property
    def segment_prompt(self):
        return self.segmenter("source")

    @cached_property
    def frames(self):
        return {}

    def frame(self, source, target):
        """The pieces that ask for a direction: those before a source, and before its translation."""
        if (source, target) not in self.frames:
            names = {"source": self.languages[source], "target": self.languages[target]}
            whole = {"▁", *self.reserved, *(names.values() if self.family["code"] else ())}
            self.frames[source, target] = [
                [
                    piece
                    for word in re.sub(r"\{(source|target)\}", lambda m: names[m[1]], template).split()
                    for piece in ([word] if word in whole else self.segment_prompt(word))
                ]
                for template in (self.family["prompt"], self.family["forced"])
            ]
        return self.frames[source, target]

    def framed(self, line):
        """What the model reads for a tagged line of pieces, and what its translation must begin with."""
        tags = TAGS.match(line)
        prompt, forced = self.frame(*tags.groups())
        return [*prompt, *line[tags.end() :].split(), "</s>"], forced

    def numbers(self, pieces):
        ids, unknown = self.ids, self.ids["<unk>"]
        return [ids.get(piece, unknown) for piece in pieces]


if __name__ == "__main__":
    folder, side = sys.argv[1:]
    segment = Lexicon.load(folder).segmenter(side)
    sys.stdout.reconfigure(write_through=False)
    sys.stdout.writelines(" ".join(segment(line)) + "\n" for line in sys.stdin)
