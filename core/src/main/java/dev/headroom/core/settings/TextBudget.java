package dev.headroom.core.settings;

import static dev.headroom.core.settings.TextFile.MOST_MEGABYTES;

import java.nio.file.Path;
import java.util.List;

/**
 * What one file and those that it includes may hold together. A reload reads them beside running clients, and parsing
 * takes memory by the word: a megabyte of commas costs a hundred times what a megabyte of one string does.
 */
public final class TextBudget {

    private final int mostWords;
    private long words;
    private long characters;

    /** @param mostWords each run of letters and digits is one, and so is each sign and each line's end */
    public TextBudget(int mostWords) {
        this.mostWords = mostWords;
    }

    /** Throws {@link SettingsException} if the file cannot be read, or is too much. */
    public List<String> lines(Path file) {
        List<String> lines = TextFile.lines(file);
        for (String line : lines) {
            characters += line.length();
            words += 1 + wordsIn(line);
        }
        spend(file, 0);
        return lines;
    }

    /** Counts words that are used once more. Throws {@link SettingsException} if that is too much. */
    public void spend(Path file, int moreWords) {
        words += moreWords;
        if (isSpent()) {
            throw TextFile.unreadable(
                    file,
                    "a file and those that it includes may have " + mostWords + " words and signs, and "
                            + MOST_MEGABYTES + " MB, together");
        }
    }

    public boolean isSpent() {
        return words > mostWords || characters > MOST_MEGABYTES << 20;
    }

    private static int wordsIn(String line) {
        int count = 0;
        boolean inWord = false;
        for (int i = 0; i < line.length(); i++) {
            char c = line.charAt(i);
            boolean letter = c < 0x80 && (Character.isLetterOrDigit(c) || c == '_');
            count += c == ' ' || (letter && inWord) ? 0 : 1;
            inWord = letter;
        }
        return count;
    }
}
