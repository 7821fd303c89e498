"""`verify` finds each absent member, whatever the format."""


def verify(worker, status):
    return worker.run("--json", "verify", "users").expect(status).report


def check_verify_finds_exactly_the_absent_members(subject, worker):
    assert "no whole" in verify(worker, 1)["error"]
    subject.publish(2_000)
    whole = verify(worker, 0)
    subject.insert(2_001, 2_010)
    subject.insert(2_001, 2_010)
    worker.add("users", subject.members(2_001, 2_003))

    listed = worker.run("verify", "--list", "users").expect(1)

    assert (whole["outcome"], whole["rows"], whole["absent"]) == ("complete", 2_000, 0)
    assert sorted(listed.stdout.split()) == subject.members(2_004, 2_010)
    assert "lacks 7 of" in listed.stderr
