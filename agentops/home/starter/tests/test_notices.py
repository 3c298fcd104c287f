"""Run these with `pytest`. They need no key, and work in a copy of this folder."""

from agentops.testing import call

NOTICE = "Closed on Friday."


def board(home):
    return [path.read_text() for path in home.glob("var/notices/*.txt")]


def test_the_assistant_posts_only_after_approval(agents, model, home):
    model.script(call("post_notice", {"text": NOTICE}), "It is on the board.")

    turn = agents.run("assistant", "Tell everyone that we are closed on Friday.")
    turn.assert_waiting_for("approval")
    assert board(home) == []

    turn.approve()
    turn.assert_done()
    turn.assert_called("post_notice", text=NOTICE)
    assert board(home) == [NOTICE]


def test_a_notice_goes_up_once_wherever_the_worker_dies(agents, home):
    def story():
        agents.run("announce", text=NOTICE).approve().assert_done()

    agents.crash_everywhere(story, effects=lambda: board(home))
    assert board(home) == [NOTICE]
