package io.applyd.scenarios;

import static io.applyd.scenarios.Scene.actions;
import static io.applyd.scenarios.Scene.as;
import static io.applyd.scenarios.Scene.failure;
import static io.applyd.v1.ResultAction.RESULT_ACTION_UNCHANGED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.tuple;

import io.applyd.ApplyOptions;
import io.applyd.ApplydClient;
import io.applyd.Item;
import io.applyd.Outcome;
import io.applyd.Patch;
import io.applyd.PatchOptions;
import io.applyd.Patched;
import io.applyd.v1.Conflict;
import io.fabric8.kubernetes.api.model.Secret;
import io.fabric8.kubernetes.api.model.SecretBuilder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What becomes of maps, text and models on their way to the real API server and back. */
class ModelsTest {
  private final Scene scene = new Scene(Scene.Transport.UNIX);
  private final ApplydClient client = scene.client;

  /** Shaped like a class from `applyd generate`. */
  public record Generated(Map<String, Object> toManifest) {
    public static Generated fromManifest(Map<String, Object> manifest) {
      return new Generated(manifest);
    }
  }

  record LampSpec(String label, Integer timer) {}

  record PrimitiveLampSpec(int hours, List<String> colours) {}

  @AfterEach
  void close() {
    scene.close();
  }

  @Test
  void mapsAndGeneratedClassesKeepTheirNulls() {
    Map<String, Object> nulls = new HashMap<>();
    nulls.put("label", null);
    nulls.put("timer", null);
    Outcome outcome = client.apply(List.of(new Generated(scene.lamp(nulls))), new ApplyOptions().returnObjects(true));
    assertThat(outcome.objectAs("Lamp", "desk", Generated.class).toManifest().get("spec"))
        .isEqualTo(Collections.singletonMap("timer", null));
    assertThat(actions(client.apply(List.of(scene.lamp(nulls))))).containsExactly(RESULT_ACTION_UNCHANGED);
  }

  @Test
  void modelsLoseTheirNullsAlsoInsideMaps() {
    Map<String, Object> lamp = new HashMap<>(scene.lamp(Map.of()));
    lamp.put("spec", new LampSpec("red", null));
    client.apply(List.of(lamp));
    assertThat(scene.liveLamp().<Map<String, Object>>get("spec")).isEqualTo(Map.of("label", "red", "timer", 30));
  }

  @Test
  void modelsKeepTheirTextAndLoseOnlyTheirNulls() {
    for (String value : List.of("🚀 a/b \u007f \u0085 \u2028 \"", "null", "\u0001")) {
      client.apply(List.of(scene.configMap("text", value)));
      assertThat(scene.value("text")).isEqualTo(value);
    }

    record Lamp(Object apiVersion, Object kind, Object metadata, LampSpec spec) {}

    Object metadata = scene.lamp(Map.of()).get("metadata");
    client.apply(List.of(new Lamp("example.com/v1", "Lamp", metadata, new LampSpec("red", null))));
    assertThat(scene.liveLamp().<Map<String, Object>>get("spec")).isEqualTo(Map.of("label", "red", "timer", 30));
    for (String half : List.of("\ud83d", "\ude80\ud83d", "🚀\ude80")) {
      assertThatIllegalArgumentException().isThrownBy(() -> client.apply(List.of(scene.configMap("text", half))))
          .withMessageContaining("surrogate");
    }
  }

  @Test
  void modelIsNamedAsItsJsonIs() {
    client.apply(List.of(scene.lamp(Map.of())));
    assertThat(client.reference(scene.liveLamp()))
        .isEqualTo(client.reference(scene.live(scene.lamp(Map.of()), String.class)));
    assertThat(client.reference(new Secret()))
        .isEqualTo(client.reference(Map.of("apiVersion", "v1", "kind", "Secret")));
  }

  @Test
  void zerosAreRealValuesButAnEditSendsNoneOfThem() {
    client.apply(List.of(scene.lamp(Map.of("hours", 7, "colours", List.of("red")))), as("user"));
    Map<String, Object> zeros = new HashMap<>(scene.lamp(Map.of()));
    zeros.put("spec", new PrimitiveLampSpec(0, List.of()));
    assertThat(failure(() -> client.apply(List.of(zeros))).outcome().conflicts())
        .extracting(Conflict::getPath, Conflict::getLiveJson, Conflict::getWantedJson)
        .containsExactlyInAnyOrder(tuple(".spec.hours", "7", "0"), tuple(".spec.colours", "[\"red\"]", "[]"));

    Map<String, Object> finalized = new HashMap<>(zeros);
    finalized.put("metadata",
        Map.of("namespace", scene.namespace, "name", "desk", "finalizers", List.of("example.com/tidy")));
    client.edit(zeros, finalized);
    assertThat(scene.liveLamp().getFinalizers()).containsExactly("example.com/tidy");
    assertThat(scene.liveLamp().<Integer>get("spec", "hours")).isEqualTo(7);
  }

  @Test
  void textIsSentAsItIs() {
    String json = "{\"apiVersion\": \"v1\", \"kind\": \"ConfigMap\", \"metadata\": {\"name\": \"escapes\"},"
        + " \"data\": {\"key\": \"\\ud83d\\ude80 a\\/b \u007f \u0085\"}}";
    client.apply(List.of("\ufeff" + json), new ApplyOptions().namespace(scene.namespace));
    assertThat(scene.value("escapes")).isEqualTo("🚀 a/b \u007f \u0085");
  }

  @Test
  void secretsLeaveOnlyByTheObjectAccessors() {
    Secret secret = new SecretBuilder().withNewMetadata().withNamespace(scene.namespace).withName("login").endMetadata()
        .addToStringData("password", "hunter2").build();
    List<Object> shown = new ArrayList<>(List.of(Item.of(secret)));
    Outcome outcome = client.applyEvents(List.of(secret), new ApplyOptions().returnObjects(true), shown::add);
    Patched patched = client.patch(secret, Patch.merge("{}"), new PatchOptions().returnObject(true));
    shown.addAll(List.of(outcome, outcome.results(), patched, patched.result(), client.extract(secret)));
    assertThat(shown.toString()).contains("login").doesNotContain("hunter2", "aHVudGVyMg");
    assertThat(outcome.objectAs("Secret", "login", Secret.class).getData()).containsEntry("password", "aHVudGVyMg==");

    record Unfit(Map<String, Integer> data) {}

    assertThatIllegalArgumentException().isThrownBy(() -> outcome.objectAs("Secret", "login", Unfit.class))
        .withMessageContaining("does not fit").withMessageNotContaining("aHVudGVyMg").withNoCause();
  }

  @Test
  void whatJsonCannotCarryIsRefusedBeforeAnyCall() {
    Map<String, Object> loop = new HashMap<>();
    loop.put("self", loop);
    Map.of("surrogate", "\ud83d", "NaN", Double.NaN, "holds itself", loop).forEach((message, value) ->
        assertThatIllegalArgumentException().isThrownBy(() -> client.apply(List.of(scene.lamp(Map.of("label", value)))))
            .withMessageContaining(message));
    assertThatIllegalArgumentException().isThrownBy(() -> client.extract("kind: ConfigMap\nmetadata: {name: a}"))
        .withMessageContaining("not YAML");
  }
}
