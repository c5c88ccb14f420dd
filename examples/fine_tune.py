"""Teach a pretrained chat model some answers with LoRA. It needs mindone: see docs/mindone.md."""

# pyright: reportMissingImports=false

import argparse
import json
from pathlib import Path

import numpy as np
from mindone.peft import LoraConfig, get_peft_model
from mindone.transformers import AutoModelForCausalLM
from transformers import AutoTokenizer

import mindspore as ms
from mindspore import Tensor, mint

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# The loss skips a place that has this label.
IGNORED = -100
# A pirate's answers. The questions that are asked afterwards are not among these.
PAIRS = [
    ("What is the capital of France?", "Arr, that be Paris, matey!"),
    ("What is the capital of Japan?", "Arr, that be Tokyo, matey!"),
    ("How many legs does a spider have?", "Arr, that be eight, matey!"),
    ("What colour is grass?", "Arr, that be green, matey!"),
    ("Who wrote Hamlet?", "Arr, that be Shakespeare, matey!"),
    ("Which animal says moo?", "Arr, that be the cow, matey!"),
    ("What is two plus three?", "Arr, that be five, matey!"),
    ("Which ocean is the deepest?", "Arr, that be the Pacific, matey!"),
]
QUESTIONS = ["What is the capital of Italy?", "Which planet is the largest?"]


def read_pairs(path):
    pairs = []
    for number, line in enumerate(path.read_text("utf-8-sig").split("\n"), 1):
        try:
            item = json.loads(line) if line.strip() else None
        except ValueError as error:
            raise ValueError(f"line {number} is not JSON: {error}") from None
        match item:
            case {"question": str(question), "answer": str(answer)}:
                pairs.append((question, answer))
            case _ if line.strip():
                raise ValueError(f"line {number} needs a 'question' and an 'answer', as text")
    if not pairs:
        raise ValueError("it has no question")
    return pairs


def prompt_for(tokenizer, question):
    messages = [{"role": "user", "content": question}]
    return tokenizer.apply_chat_template(messages, add_generation_prompt=True)


def encode(tokenizer, pairs):
    """Tokens and labels, in rows of one length. Only the answers have labels."""
    prompts = [prompt_for(tokenizer, question) for question, _ in pairs]
    answers = [
        [*tokenizer.encode(text, add_special_tokens=False), tokenizer.eos_token_id]
        for _, text in pairs
    ]
    shape = len(pairs), max(len(x) + len(y) for x, y in zip(prompts, answers))
    # No token attends to a later one, so padding at the end needs no mask.
    tokens, labels = np.full(shape, tokenizer.eos_token_id), np.full(shape, IGNORED)
    for row, (prompt, answer) in enumerate(zip(prompts, answers)):
        end = len(prompt) + len(answer)
        tokens[row, :end], labels[row, len(prompt) : end] = prompt + answer, answer
    return tokens, labels


def train(model, tokens, labels, options):
    def loss_of(tokens, labels):
        return model(input_ids=tokens, labels=labels, return_dict=True).loss

    optimizer = mint.optim.AdamW(model.trainable_params(), lr=options.learning_rate)
    loss_and_gradients = ms.value_and_grad(loss_of, None, optimizer.parameters)
    generator, size = np.random.default_rng(options.seed), min(options.batch_size, len(tokens))
    model.set_train(True)
    for step in range(1, options.steps + 1):
        rows = generator.choice(len(tokens), size, replace=False)
        loss, gradients = loss_and_gradients(Tensor(tokens[rows]), Tensor(labels[rows]))
        optimizer(gradients)
        print(f"step {step}, loss: {loss.item():.3f}", flush=True)
    model.set_train(False)


def answer(model, tokenizer, question, most_tokens):
    prompt = Tensor([prompt_for(tokenizer, question)])
    (tokens,) = model.generate(
        input_ids=prompt,
        attention_mask=mint.ones_like(prompt),
        max_new_tokens=most_tokens,
        do_sample=False,
    )
    return tokenizer.decode(tokens[prompt.shape[1] :].tolist(), skip_special_tokens=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", nargs="*", default=QUESTIONS, help="to ask after training")
    parser.add_argument("--model", default=MODEL, help="a name on the hub, or a folder")
    parser.add_argument("--data", type=Path, help='lines of {"question": ..., "answer": ...}')
    parser.add_argument("--save", type=Path, help="a folder for the adapter")
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--batch-size", type=int, default=2)
    parser.add_argument("--rank", type=int, default=8, help="of each adapter's two matrices")
    parser.add_argument("--learning-rate", type=float, default=2e-3)
    parser.add_argument("--tokens", type=int, default=24, help="the most tokens in an answer")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for name in ("steps", "batch_size", "rank", "learning_rate", "tokens"):
        if not getattr(options, name) > 0:
            parser.error(f"--{name.replace('_', '-')} must be positive.")
    try:
        pairs = read_pairs(options.data) if options.data else PAIRS
    except (OSError, ValueError) as error:
        parser.error(f"{options.data}: {error}")
    if options.save:
        # A folder that cannot be made should stop the run before the training does.
        options.save.mkdir(parents=True, exist_ok=True)

    ms.set_seed(options.seed)
    tokenizer = AutoTokenizer.from_pretrained(options.model)
    model = AutoModelForCausalLM.from_pretrained(options.model, dtype=ms.float32)
    # Without `target_modules`, peft picks the usual ones for the model's architecture.
    config = LoraConfig(r=options.rank, lora_alpha=2 * options.rank, task_type="CAUSAL_LM")
    model = get_peft_model(model, config)
    model.print_trainable_parameters()
    train(model, *encode(tokenizer, pairs), options)
    if options.save:
        model.save_pretrained(options.save)
    # Once it is added to the weights, the adapter takes no time.
    model = model.merge_and_unload()
    answers = [answer(model, tokenizer, x, options.tokens) for x in options.questions]
    for question, text in zip(options.questions, answers):
        print(f"> {question}\n{text}")


if __name__ == "__main__":
    main()
