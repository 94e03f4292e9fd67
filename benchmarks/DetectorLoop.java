import java.util.stream.IntStream;
import moa.classifiers.core.driftdetection.ADWIN;
import moa.classifiers.core.driftdetection.ChangeDetector;

/** Feeds a whole array to one of MOA's detectors, so that no Python runs between values. Returns the alarms. */
public class DetectorLoop {
    public static int[] run(ChangeDetector detector, double[] values) {
        IntStream.Builder alarms = IntStream.builder();
        for (int i = 0; i < values.length; i++) {
            detector.input(values[i]);
            if (detector.getChange()) alarms.add(i);
        }
        return alarms.build().toArray();
    }

    public static int[] run(ADWIN detector, double[] values) {
        IntStream.Builder alarms = IntStream.builder();
        for (int i = 0; i < values.length; i++) {
            if (detector.setInput(values[i])) alarms.add(i);
        }
        return alarms.build().toArray();
    }
}
