--- `plugin test DIR` runs each test on a fresh form.

test("asks the question", function(t)
    t.fill("question", "Why is the sky blue?")
    t.contains(t.submit().prompt, "Why is the sky blue?")
end)
