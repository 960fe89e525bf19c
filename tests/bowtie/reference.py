"""The paper's training, written the slow and obvious way: autograd, and Adam by its formula."""

import torch


class Reference:
    def __init__(self, network, recipe):
        self.recipe = recipe
        self.weights = [w.cpu().double().clone().requires_grad_() for w in network.weights]
        self.biases = [b.cpu().double().clone().requires_grad_() for b in network.biases]
        self.parameters = self.weights + self.biases
        self.means = [torch.zeros_like(p) for p in self.parameters]
        self.squares = [torch.zeros_like(p) for p in self.parameters]
        self.steps = 0
        self.clip()

    def clip(self):
        if self.recipe.constrained:
            for weight in self.weights[:3]:
                weight.data[weight < 0] = 0

    def activity(self, stimuli):
        layers = [stimuli.cpu().double()]
        for index, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            drive = layers[-1] @ weight + bias
            layers.append(drive.relu() if index < 3 or self.recipe.readout == "relu" else drive)
        return layers[1:]

    def gradients(self, stimuli, labels):
        loss = torch.nn.functional.cross_entropy(self.activity(stimuli)[3], labels.cpu())
        return loss.detach(), torch.autograd.grad(loss, self.parameters)

    def step(self, stimuli, labels):
        loss, gradients = self.gradients(stimuli, labels)
        self.steps += 1
        rate = self.recipe.rate * (1 - 0.999**self.steps) ** 0.5 / (1 - 0.9**self.steps)
        for i, gradient in enumerate(gradients):
            self.means[i] = 0.9 * self.means[i] + 0.1 * gradient
            self.squares[i] = 0.999 * self.squares[i] + 0.001 * gradient**2
            self.parameters[i].data -= rate * self.means[i] / (self.squares[i].sqrt() + 1e-7)
        self.clip()
        return loss
