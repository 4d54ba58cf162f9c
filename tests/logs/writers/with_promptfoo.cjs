// A configuration for promptfoo, with a mock model. MODEL is old, new or error.
const model = process.env.MODEL;
const wrong = model === "old" ? [1, 3, 4] : [3];

function adder(prompt) {
  const a = parseInt(prompt);
  if (model === "error" && a === 0) return { error: "The mock model is down." };
  return { output: `It is ${a + 1 + wrong.includes(a)}` };
}
adder.label = "adder";

module.exports = {
  prompts: ["{{a}}+1"],
  providers: [adder],
  tests: [0, 1, 2, 3, 4, 5].map((a) => ({
    vars: { a },
    assert: [
      { type: "contains", value: `${a + 1}`, metric: "right" },
      { type: "starts-with", value: "It is", metric: "polite" },
    ],
  })),
};
