"""Export the chat model of chat.py for chat.c, which needs no Python. See docs/deployment.md."""

import argparse
import struct
from pathlib import Path

from chat import MODEL, Chat, download

import mindspore as ms

# Stands for a message while the template is rendered, to find the text around it.
MESSAGE = "\0"


def token_bytes(tokenizer):
    """Each token's bytes. The vocabulary spells those that do not print as letters from 256."""
    printed = [byte for byte in range(256) if chr(byte).isprintable() and byte != ord(" ")]
    others = [byte for byte in range(256) if byte not in printed]
    spelling = {chr(byte): byte for byte in printed} | {
        chr(256 + n): x for n, x in enumerate(others)
    }
    special = tokenizer.get_added_tokens_decoder()
    return [
        b"" if number in special else bytes(spelling[x] for x in tokenizer.id_to_token(number))
        for number in range(tokenizer.get_vocab_size())
    ]


def write_tokens(chat, path):
    """Lists of 32-bit numbers, each after its length, and then every token's bytes."""
    messages = [{"role": role, "content": MESSAGE} for role in ("user", "assistant", "user")]
    text = chat.template.render(messages=messages, add_generation_prompt=True)
    opening, before_answer, after_answer, _ = text.split(MESSAGE)
    lists = [
        chat.tokenizer.encode(part, add_special_tokens=False).ids
        for part in (opening, before_answer, after_answer)
    ]
    tokens = token_bytes(chat.tokenizer)
    with path.open("wb") as file:
        for numbers in (*lists, [chat.stop, chat.network.places], [*map(len, tokens)]):
            file.write(struct.pack(f"<{1 + len(numbers)}i", len(numbers), *numbers))
        file.writelines(tokens)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write llama.o and the other files")
    parser.add_argument("--model", default=MODEL, help="a name on the hub, or a folder")
    parser.add_argument("--context", type=int, default=2048, help="the most tokens in a chat")
    parser.add_argument("--bits", type=int, choices=[32, 16, 8, 4], default=8, help="of a weight")
    parser.add_argument("--processor", help="such as neoverse-n1; by default, this machine's")
    options = parser.parse_args()
    chat = Chat(download(options.model), options.context, None, options.bits)
    ms.export(
        chat.network,
        ms.Tensor(shape=(1, None), dtype=ms.int32),
        ms.mutable(0),
        file_name=options.folder / "llama",
        file_format="NATIVE",
        processor=options.processor,
    )
    write_tokens(chat, options.folder / "llama.tokens")


if __name__ == "__main__":
    main()
