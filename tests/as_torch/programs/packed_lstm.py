"""Says whether a sequence of digits has more high ones than low ones, with a packed LSTM."""

import torch
from torch import nn, optim
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence
from torch.utils.data import DataLoader, Dataset, random_split

torch.manual_seed(2)
device = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Digits(Dataset):
    def __init__(self, count):
        self.rows = [torch.randint(1, 10, (n,)) for n in torch.randint(1, 9, (count,)).tolist()]

    def __len__(self):
        return len(self.rows)

    def __getitem__(self, index):
        return self.rows[index], float(self.rows[index].float().mean() > 5)


def collate(examples):
    rows, labels = zip(*examples, strict=True)
    lengths = torch.tensor([len(row) for row in rows])
    return pad_sequence(rows, batch_first=True), lengths, torch.tensor(labels)


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(10, 6, padding_idx=0)
        self.lstm = nn.LSTM(6, 8, num_layers=2, batch_first=True, bidirectional=True, dropout=0.2)
        self.output = nn.Linear(32, 1)

    def forward(self, rows, lengths):
        packed = pack_padded_sequence(self.embedding(rows), lengths.cpu(), True, False)
        states, (last, _) = self.lstm(packed)
        states, lengths = pad_packed_sequence(states, batch_first=True)
        means = states.sum(dim=1) / lengths.unsqueeze(1)
        return self.output(torch.cat([last[-2], last[-1], means], dim=1)).squeeze(1)


training, held_out = random_split(Digits(80), [64, 16])
model = Classifier().to(device)
optimizer = optim.Adam(model.parameters(), lr=0.02)
schedule = optim.lr_scheduler.StepLR(optimizer, step_size=1, gamma=0.8)
for epoch in range(3):
    model.train()
    for rows, lengths, labels in DataLoader(training, 16, shuffle=True, collate_fn=collate):
        optimizer.zero_grad()
        loss = nn.BCEWithLogitsLoss()(model(rows.to(device), lengths), labels)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        print(epoch, loss.item())
    schedule.step()
    model.eval()
    with torch.no_grad():
        rows, lengths, labels = next(iter(DataLoader(held_out, 16, collate_fn=collate)))
        print("right:", (model(rows, lengths).sigmoid().round() == labels).sum().item())
