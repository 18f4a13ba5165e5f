package text

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestInvisibleTextIsBlank(t *testing.T) {
	for _, blank := range []string{"", " \t\u3000", "\u200e", "\u3164", "\uffa0\u115f\u1160", "\u2800", "\u200b\u200d\ufeff", "\ufe0f", "\u00ad\u034f", "\U000e0041", "\U0001d159"} {
		assert.True(t, IsBlank(blank), "%+q", blank)
		assert.ErrorContains(t, CheckName("name", blank, 50), "name is empty", "%+q", blank)
	}
}

func TestNamesInAnyScriptAreLegal(t *testing.T) {
	for _, name := range []string{"👨‍👩‍👧", "❤\ufe0f", "علی\u200cرضا", "דנה (QA)\u200f", "דנה C++\u200e", "葛\U000e0100城", "⠃⠑⠝", "."} {
		assert.NoError(t, CheckName("name", name, 50), "%+q", name)
		assert.Equal(t, name, ShownName(name))
	}
}

func TestANameCannotChangeTheDirectionOfText(t *testing.T) {
	for _, name := range []string{"\u202eBen", "Ben\u202b", "\u2067Ben", "Ben\u2069", "\u202aBen\u202c", "Ben\u200f", "\u061cBen", "B\u2029en"} {
		assert.Error(t, CheckName("name", name, 50), "%+q", name)
		assert.Equal(t, "Ben", ShownName(name), "%+q", name)
	}
	assert.ErrorContains(t, CheckName("name", "two\u2028lines", 50), "line break")
}

func TestPasted(t *testing.T) {
	for _, pasted := range []string{"Zoë-1", " Zoë-1\r\n", "\u202a Zoë-1\u202c\u00a0", "\ufeffZo\u200bë-1", "Ｚｏë－１\u3000", "Zoe\u0308\u20111"} {
		assert.Equal(t, "Zoë-1", Pasted(pasted), "%+q", pasted)
	}
}
