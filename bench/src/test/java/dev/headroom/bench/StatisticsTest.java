package dev.headroom.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.LongStream;
import org.HdrHistogram.Histogram;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StatisticsTest {
    @Test
    void theMedianIsTheMiddleOrTheMeanOfTheTwoThere() {
        assertThat(Statistics.median(new double[] {900, 1, 5})).isEqualTo(5);
        assertThat(Statistics.median(new double[] {900, 1, 5, 2})).isEqualTo(3.5);
    }

    @Test
    void aFigureWithoutSamplesIsLeftOutAndNotTakenForZero() {
        assertThat(Statistics.median(new double[] {Double.NaN, 7})).isEqualTo(7);
        assertThat(Statistics.median(new double[0])).isNaN();
        assertThat(Statistics.millisAt(99, Statistics.histogram())).isNaN();
    }

    @Test
    void aPercentileIsTheSampleOfThatRank() {
        Histogram micros = Statistics.histogram();
        LongStream.rangeClosed(1, 1000).forEach(micros::recordValue);
        assertThat(Statistics.millisAt(99, micros)).isEqualTo(0.99);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "123456 | 123,000",
                "999.6 | 1,000",
                "12.345 | 12.3",
                "0.04567 | 0.0457",
                "2 | 2",
                "0 | 0",
                "NaN | -"
            })
    void numbersHaveThreeSignificantDigits(double value, String text) {
        assertThat(Table.number(value)).isEqualTo(text);
    }
}
