import com.example.kube.IntOrString;
import com.example.kube.Quantity;
import com.example.kube.core_v1.Service;
import com.example.kube.core_v1.ServicePort;
import com.example.kube.core_v1.ServiceSpec;
import com.example.kube.example_com_v1.Playlist;
import com.example.kube.example_com_v1.Widget;
import com.example.kube.example_com_v1.WidgetNames;
import com.example.kube.example_com_v1.WidgetSpec;
import com.example.kube.meta_v1.ObjectMeta;
import io.applyd.ApplydClient;
import java.util.List;
import java.util.Map;

/** Code as a user writes it. */
final class Examples {
  private Examples() {}

  static Map<String, Object> manifests() {
    ServicePort port = new ServicePort().withTargetPort(IntOrString.of(80));
    WidgetSpec values = new WidgetSpec()
        .withBig(Long.MAX_VALUE)
        .withRatio(0.5)
        .withPort(IntOrString.of("80"))
        .withSizes(Map.of("memory", Quantity.of("1Gi")))
        .withMode(WidgetSpec.MODE_FAST)
        .withNames(new WidgetNames().withClass_("keyword").withMaxAge("camel").withMaxAge_3("hyphen"))
        .withEmbedded(new Service().withSpec(new ServiceSpec().withPorts(List.of(port))).toManifest());
    values.getSizes().put("cpu", Quantity.of(2));
    WidgetSpec zeros = new WidgetSpec().withCount(0).withEnabled(false).withLabel("").withTags(List.of());
    WidgetSpec byName = new WidgetSpec().withField("count", 2).withField("timer", null).withField("older", 1);
    byName.withField("newer", List.of(byName.getField("older"))).withoutField("older");
    byName.withEnabled(byName.isTimerNull() && byName.getCount() == 2 && !byName.hasField("older"));
    return Map.of(
        "nothing", new Widget().toManifest(),
        "empty", widget(new WidgetSpec()),
        "zeros", widget(zeros.withSizes(Map.of())),
        "null", widget(new WidgetSpec().withTimerNull()),
        "by name", widget(byName),
        "unset again", widget(new WidgetSpec().withCount(1).withTimerNull().withCount(null).withTimer(null)),
        "values", widget(values));
  }

  static void addFinalizer(ApplydClient client, String name) {
    ObjectMeta metadata = new ObjectMeta().withName(name).withFinalizers(List.of("example.com/tidy"));
    client.apply(List.of(new Playlist().withMetadata(metadata)));
  }

  static void mute(ApplydClient client, String name) {
    Playlist named = new Playlist().withMetadata(new ObjectMeta().withName(name));
    Playlist playlist = client.extract(named).objectAs(Playlist.class);
    playlist.getSpec().withVolume(playlist.getSpec().getVolume() - 7);
    client.apply(List.of(playlist));
  }

  private static Map<String, Object> widget(WidgetSpec spec) {
    return new Widget().withSpec(spec).toManifest();
  }
}
