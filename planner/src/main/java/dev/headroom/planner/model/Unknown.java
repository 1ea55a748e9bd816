package dev.headroom.planner.model;

/**
 * Something that the files do not say.
 *
 * @param settle the flag that would say it, or empty if whoever needs the value is to name one
 */
public record Unknown(String what, String settle) {
    public Unknown orSettledBy(String flag) {
        return settle.isEmpty() ? new Unknown(what, flag) : this;
    }
}
