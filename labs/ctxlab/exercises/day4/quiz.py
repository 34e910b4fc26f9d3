from ctxlab.checks.quiz import Question

QUESTIONS = [
    Question(
        "A crash leaves a call to `issue_refund` in the history with no result. What do you send?",
        {
            "The call, with an error result that says its outcome is unknown": "The request is "
            "valid again, and the model knows to check before it refunds a second time.",
            "The history without the call, so that the model can make it afresh": "That is valid, "
            "but the refund may have gone through. The model would now make it twice.",
            "The call as it is, since the API ignores one that has no result": "It refuses the "
            "request, and every later one, until the pair is repaired.",
        },
    ),
    Question(
        "An agent is forty tool calls into one task. You keep the newest 5,000 tokens, cut "
        "between two pairs. What is most likely to be missing?",
        {
            "The user's question, which is older than all forty calls": "In a tool loop the recent "
            "messages hold no word from the user. Keep her question in the tail.",
            "The system prompt, which is older than any of the messages": "It is a field of its "
            "own, and cutting the messages does not touch it.",
            "The result of the oldest call that you kept in the tail": "A result follows its "
            "call, so a cut between two pairs keeps both or neither.",
        },
    ),
    Question(
        "Compaction takes a request from 101,000 tokens to 100,500, and the trigger is 100,000. "
        "What should the agent do next?",
        {
            "Stop compacting, and report which part will not shrink": "The bulk is in the tail, "
            "the system prompt or the tools. No summary of the head can reach it.",
            "Compact again at once, until it is under the trigger": "Each pass costs a model call "
            "and loses detail, and the next will gain even less.",
            "Lower the trigger, so that compaction starts earlier": "Then it fires on every turn "
            "still, and is further than ever from its goal.",
        },
    ),
    Question(
        "You replace old turns with your own summary and keep the last three, which hold "
        "thinking. The API refuses the thinking's signature. What fixes it?",
        {
            "Remove the thinking from the turns that you kept": "It is signed for the "
            "history before it, and that history is gone.",
            "Copy the older thinking into the summary message": "The signature covers the "
            "exact messages before the thinking. No summary can stand in for them.",
            "Keep the thinking, but blank out its signature": "Thinking without "
            "a valid signature is refused too.",
        },
    ),
    Question(
        "Your notes have room for one more line. Which do you keep?",
        {
            "The door code that the customer typed twenty turns ago": "No tool can fetch it. If it "
            "is lost, the agent has to ask her again, or guess.",
            "The tracking number that a tool returned two turns ago": "It is newer, but one call "
            "brings it back. What the customer said cannot be fetched.",
            "The question that the agent answered in the turn before": "It has had its answer, "
            "so no later decision depends on it.",
        },
    ),
    Question(
        "Which of these jobs suits a sub-agent best?",
        {
            "Search thirty logs, and name the one that shows a failed payment": "Much to read, "
            "little to report, and the task fits in a sentence.",
            "Write the closing reply, using all that the customer has said": "The child knows "
            "only its task. You would have to hand it the whole conversation.",
            "Fetch one order, whose fields the next ten turns will all need": "The parent needs "
            "the record itself, so a child adds requests and hides nothing.",
        },
    ),
]
