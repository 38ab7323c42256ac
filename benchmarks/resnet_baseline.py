"""Fine-tune ResNet-18 as PyTorch's transfer learning tutorial does. It needs only torchvision.

python resnet_baseline.py WEIGHTS.npz IMAGES.npz     prints JSON

All layers learn, for 15 epochs at 224 px, from random crops and flips. AdamW with one cycle stands
in for the tutorial's SGD, and small batches give so few labels enough steps.
"""

import json
import sys
import time

import numpy as np
import torch
from torchvision.models import resnet18
from torchvision.transforms import v2

EPOCHS, BATCH, RATE, SIDE = 15, 16, 1e-3, 224

torch.manual_seed(0)
weights, data = map(np.load, sys.argv[1:])
labeled, unseen = (
    [torch.tensor(data[f"{part}{n}"]).permute(2, 0, 1) for n in range(len(data[part]))]
    for part in ("labeled", "unseen")
)
scaled = v2.ToDtype(torch.float32, True), v2.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
varied = v2.Compose([v2.RandomResizedCrop(SIDE, (0.5, 1)), v2.RandomHorizontalFlip(), *scaled])
plain = v2.Compose([v2.Resize((SIDE, SIDE)), *scaled])

wall, cpu = time.perf_counter(), time.process_time()
model, classes = resnet18(), torch.tensor(data["labeled"])
model.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
model.fc = torch.nn.Linear(model.fc.in_features, int(classes.max()) + 1)
model = model.to(memory_format=torch.channels_last)
batches = max(1, len(labeled) // BATCH)
optimizer = torch.optim.AdamW(model.parameters())
schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, RATE, total_steps=EPOCHS * batches)
for _ in range(EPOCHS):
    for rows in torch.randperm(len(labeled)).tensor_split(batches):
        scores = model(torch.stack([varied(labeled[row]) for row in rows]))
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(scores, classes[rows]).backward()
        optimizer.step()
        schedule.step()
wall, cpu = time.perf_counter() - wall, time.process_time() - cpu

with torch.inference_mode():
    model.eval()
    found = [model(plain(image)[None]).argmax().item() for image in unseen]
print(json.dumps({"accuracy": np.mean(found == data["unseen"]), "wall": wall, "cpu": cpu}))
