package drill

// rule is a requirement on an adapter, with the suggested fix for a violation.
type rule struct{ text, suggestedFix string }

// Rules for the test's own setup.
var (
	ruleValid = &rule{
		"a request matches the provider's document",
		"correct the mapper or the test's command; if the document is wrong, correct it with an overlay",
	}
	ruleBaseline = &rule{
		"a call succeeds while the provider is healthy",
		"if the adapter needs response properties that the document's sample lacks, set the response with Provider.Reply in the build function",
	}
	ruleSends = &rule{
		"each call reaches the provider",
		"build the adapter from Provider.Config, and pass a command that requires the provider; a nil call excludes a method",
	}
	ruleRebuild = &rule{
		"the build function can be called again with the same provider",
		"create in the build function only what a restarted process would create",
	}
	ruleMarked = &rule{
		"guardtest.Marked matches only results that are not a success",
		"narrow its predicate, or set a success response with Provider.Reply",
	}
)

// Rules for the adapter.
var (
	ruleOnce = &rule{
		"no write is applied twice",
		"remove the loop or the retry around the verb: Keyed retries a write safely, and after Once fails with an unknown outcome only a lookup can resolve the write",
	}
	ruleStableKey = &rule{
		"no write is applied twice, also when the caller repeats its command",
		"take the key from the command, and never generate it in the adapter; the test's call must pass the same command each time",
	}
	ruleRestart = &rule{
		"no write is applied twice, also when the caller repeats its command after a restart",
		"derive the key from the command alone, not from a field, a counter or a cache of the adapter",
	}
	ruleClock = &rule{
		"no write is applied twice, also when the caller repeats its command on another date",
		"derive the key from the command alone, and not from time.Now",
	}
	ruleProcess = &rule{
		"no write is applied twice, also when another process repeats the command",
		"derive the key from the command alone, not from a package-level variable, the process id or the host; the test must pass a constant configuration, and keep one fake database for each *Provider",
	}
	rulePaging = &rule{
		"a lookup reads every page before it concludes that a write is absent",
		"filter the list by the command's reference, or read the pages until the provider reports the last one",
	}
	ruleDistinctKeys = &rule{
		"commands with different keys are different writes",
		"pass the command's whole key to Keyed; to shorten it, hash all of it",
	}
	ruleConcurrent = &rule{
		"concurrent commands that differ are different writes",
		"share an in-flight call only between equal commands, and keep a call's request in local variables",
	}
	ruleAmount = &rule{
		"the amount and the currency of a command reach the provider unchanged",
		"convert them with wire.FormatMinorUnits, wire.ParseMinorUnits or integers, and return fault.Invalid for a value that the provider cannot represent",
	}
	ruleState = &rule{
		"only a successful state is reported as a success",
		"map each state explicitly: return fault.Refused or a declined result for a decline, a pending result for a pending state, and an error for any other value",
	}
	rulePending = &rule{
		"a write that is still pending when its poll ends is neither declined nor successful",
		"return a pending result, or fault.InDoubt, when the poll reaches its attempt limit or its deadline",
	}
	ruleFailedLookup = &rule{
		"no write is applied twice, also when the lookup that precedes it fails",
		"return the lookup's error and send no write: a failed lookup does not show that the write is absent",
	}
	rulePendingLookup = &rule{
		"no write is applied twice, also when the first is still pending",
		"search in every state, and send the write only if no earlier one exists or each has failed",
	}
	ruleResultAmount = &rule{
		"a result has the amount that the provider reported",
		"convert the response's amount with wire.ParseMinorUnits or integers, and not through a float",
	}
	ruleSamePayload = &rule{
		"a key is always sent with the same request",
		"build the request from the command alone, with no clock, random value or state of the adapter instance, and give each distinct write its own key",
	}
	ruleRepeatRejected = &rule{
		"a repeat of a command that was applied is not reported as rejected",
		`handle the provider's "duplicate" response with a lookup of the first write, or with fault.InDoubt`,
	}
	ruleVerbs = &rule{
		"each request follows the rules of its verb",
		"follow the error message; a timestamp or a random value that is generated inside the verb differs on each attempt",
	}
	ruleNoFalseSuccess = &rule{
		"a failure is never returned as an unmarked success",
		"return the error; use outguard.Fallback for a read that accepts a substitute result, guardtest.Marked for a result whose status is queued, and a declined result only for a Domain error",
	}
	ruleFallback = &rule{
		"a fallback never reports a write as complete",
		"queue the write under its key and return a result with a queued status, and identify that result to the drill with guardtest.Marked",
	}
	ruleLookup = &rule{
		"a lookup resolves a write only if it finds that write",
		"compare the result with the command's own key or reference; a response that Provider.Reply sets is returned whether or not the write was applied",
	}
	ruleNotApplied = &rule{
		"NotApplied, and the kinds Domain and Validation, mean that the provider changed nothing",
		"map errors inside the verb and wrap them with %w, use fault.Refused only for a response that is an explicit rejection, which a lookup that finds nothing is not, and put the steps of one action in one verb",
	}
	ruleApplied = &rule{
		"Applied means that the provider made the change",
		"return fault.Refused from the verb's function for a decline in a 2xx response",
	}
	ruleKind = &rule{
		"an error keeps its original kind and outcome",
		"return the verb's error, or wrap it with %w; %v and errors.New lose both",
	}
	ruleNoRetry = &rule{
		"a rejection is not retried",
		"leave retries to the verb, and do not give a 4xx the kind Integration or Technical",
	}
	ruleBreaker = &rule{
		"the breaker opens in an outage, and closes after it",
		"build the client once, from Provider.Config, and return the client's errors from the verb's function; if a call makes more parallel reads than breaker.probes, put them inside one verb",
	}
	ruleContext = &rule{
		"a call ends with its context",
		"pass the method's own context to the verb, and wrap the verb's error with %w",
	}
	ruleGuarded = &rule{
		"every request goes through the provider's outguard.System",
		"use the generated client, or give the SDK System.HTTPClient and the base URL of Provider.Config; another provider needs its own guardtest.Serve",
	}
	ruleNoPanic = &rule{
		"no response makes the adapter panic",
		"check the error before the result, and return an error for a value that the mapper does not recognize",
	}
	ruleSecret = &rule{
		"no credential appears in an error",
		"keep requests, URLs and the adapter's own fields out of error messages",
	}
	ruleGoroutines = &rule{
		"a call leaks no goroutine",
		"wait for each goroutine that the method starts, or end it with the context; one that sends its result needs a buffered channel",
	}
	ruleSlots = &rule{
		"a call releases its bulkhead slot",
		"make the verb's function return when its context ends, and do not leave a verb running in a goroutine",
	}
)
