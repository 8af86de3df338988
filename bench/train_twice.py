"""Two training steps in waza, to measure their memory: train_twice.py CHECKPOINT BATCH."""

import sys

from safetensors.numpy import load_file

import waza

batch = load_file(sys.argv[2])
trainer = waza.Trainer(waza.Policy.load(sys.argv[1]), batch_size=len(batch["action"]))
print(trainer.step(batch), trainer.step(batch))
