s/The /Der /
s/train/Zug/
s/key/Schlüssel/
s/ is / ist /
s/soup/Suppe/
