package dev.headroom.bench;

/** One run, and what it cost the pooler and the server. The costs of a direct run are NaN. */
record Sample(Tally tally, double cpuMicros, double serverMicros, double peakMegabytes) {
    static Sample direct(Tally tally) {
        return new Sample(tally, Double.NaN, Double.NaN, Double.NaN);
    }

    double perSecond() {
        return tally.perSecond();
    }

    double p99Millis() {
        return tally.p99Millis();
    }

    double cpuMicrosPerUnit() {
        return cpuMicros / tally.units();
    }

    double serverMicrosPerUnit() {
        return serverMicros / tally.units();
    }

    @Override
    public String toString() {
        return Double.isNaN(cpuMicros)
                ? tally.toString()
                : tally + ", " + Table.number(cpuMicrosPerUnit()) + " us of CPU each, " + Table.number(peakMegabytes)
                        + " MB";
    }
}
