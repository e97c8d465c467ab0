"""fastText's file format of before 2017."""


def old_format(content, vectors):
    """Takes the magic number, the size of the pruning table and the two flags of quantization out of a new file."""
    output = 16 + 4 * vectors.dim * len(vectors)
    inputs = output + 4 * vectors.dim * vectors.subwords.rule.buckets
    first_flag, second_flag = len(content) - output - inputs - 2, len(content) - output - 1
    return content[8:84] + content[92:first_flag] + content[first_flag + 1 : second_flag] + content[second_flag + 1 :]
