-- For the Büro team
CONFIG["PROFILES"][#CONFIG["PROFILES"]+1] = {
    ["Name"] = "Editor \"2\"",
    ["NeedToKnow"] = [===[line one
line two]===],
    ["Limits"] = { -1.5, 20; true, false },
}
