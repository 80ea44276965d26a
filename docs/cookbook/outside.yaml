languages: {x: en, y: de}
inputs: {test: {sides: [x, y], use: test}}
data: {test: {en: notes.en, de: notes.de}}
models:
  glossary: {command: "sed -f glossary.{{ target }}.sed", evaluate: [x -> y]}
  theirs:   {outputs: {test: {en-de: theirs.de}}}
comparisons:
  gain: {mark: "*", systems: [theirs], against: [glossary]}
