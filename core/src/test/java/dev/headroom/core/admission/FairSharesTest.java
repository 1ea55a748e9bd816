package dev.headroom.core.admission;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import org.junit.jupiter.api.Test;

class FairSharesTest {
    @Test
    void oddUnitsGoToTheEarliestUnmetDemands() {
        assertThat(FairShares.divide(9, new int[] {1, 9, 9, 9})).containsExactly(1, 3, 3, 2);
    }

    @Test
    void theLargestValuesDoNotOverflow() {
        int most = Integer.MAX_VALUE;
        assertThat(FairShares.divide(most, new int[] {most, most})).containsExactly(most / 2 + 1, most / 2);
    }

    @Test
    void itEqualsDealingOutOneUnitAtATime() {
        Random random = new Random(1);
        for (int round = 0; round < 2000; round++) {
            int[] demands = random.ints(random.nextInt(8), 0, 12).toArray();
            int capacity = random.nextInt(50);
            int[] dealt = new int[demands.length];
            int left = capacity;
            for (int card = 0; card < 12 * demands.length && left > 0; card++) {
                int i = card % demands.length;
                if (dealt[i] < demands[i]) {
                    dealt[i]++;
                    left--;
                }
            }
            assertThat(FairShares.divide(capacity, demands)).isEqualTo(dealt);
        }
    }
}
