// Tests of the typed C# client against the games `lab` and `crowd`. Usage: Checks LAB_ADDRESS CROWD_ADDRESS
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using LabGame;
using Tickd;
using Wanderer = CrowdGame.Wanderer;

string address = args[0];
// This comes first, since a library that has been loaded stays so.
AMissingLibraryThrowsOnlyFromTheConstructor();
EveryKindOfFieldGoesThereAndBack();
BadValuesNameTheirCause();
AStructThatDiffersIsRefusedAtTheHandshake();
ASeatOutlivesItsClient();
EventsComeInOrder();
DisposingCancelsWhatWaits();
await PublicRoomsAreListed();
ThePrefabsFollowTheEntities();
AFrameMakesNoGarbage();
Console.WriteLine("all checks hold");

void AMissingLibraryThrowsOnlyFromTheConstructor()
{
    bool isMissing = true;
    NativeLibrary.SetDllImportResolver(
        typeof(Client).Assembly, (name, _, _) => isMissing ? throw new DllNotFoundException(name) : 0);
    Expect(Task.Run(() => new Client(new ClientOptions())).ContinueWith(made => made.Exception).Result
        is { InnerException: DllNotFoundException });
    // An exception in a finalizer would end the process.
    GC.Collect();
    GC.WaitForPendingFinalizers();
    isMissing = false;
}

void EveryKindOfFieldGoesThereAndBack()
{
    using Client client = Join();
    var sent = new Everything
    {
        Flag = true,
        U64 = ulong.MaxValue,
        I64 = long.MinValue,
        F64 = 0.1,
        Text = "日本",
        Goal = new Vec2 { X = 1.5f, Y = -2 },
        Choice = NoneOrCardOrU16.FromU16(500),
    };
    sent.Hand.Add(new Card { Suit = Suit.Spades, Rank = 12 });
    sent.Pair[1] = -7;
    ulong number = client.Send(sent);
    Avatar me = default;
    Until(client, () => client.TryRead(client.You, out me) && me.Echo.Flag);
    Everything echo = me.Echo;
    Expect(client.LastInput == number && me.Name == "ada" && client.Player != 0 && client.RoomName != "");
    Expect(echo is { U64: ulong.MaxValue, I64: long.MinValue, F64: 0.1 } && echo.Text == "日本");
    Expect(echo.Hand.ToArray() is [{ Suit: Suit.Spades, Rank: 12 }] && echo.Pair.ToArray() is [0, -7]);
    Expect(echo.Goal.Value is { X: 1.5f, Y: -2 } && echo.Choice.AsU16 == 500 && echo.Choice.AsCard == null);
    Expect(client.Read<Lab>() is [{ Joins: > 0 }] && client.ServerTick > 0 && !client.UsesDatagrams);
    Expect(!client.IsPredicting && client.PredictionFault == "" && client.RoundTrip >= TimeSpan.Zero);

    var speeds = new List<int>();
    void Note(Moved moved) => speeds.Add(moved.Speed);
    client.On<Moved>(Note);
    Task<Moved?> reply = client.AskAsync<Move, Moved>(new Move { Speed = 3 });
    Until(client, () => reply.IsCompleted && speeds.Count != 0);
    client.Off<Moved>(Note);
    client.Send(new Move { Speed = 4 });
    Until(client, () => client.TryRead(client.You, out me) && me.Speed == 4);
    Expect(reply.Result == null && speeds is [3]);
}

void BadValuesNameTheirCause()
{
    using Client client = Join();
    ExpectError(() => client.Send(new Move { Speed = 60_000 }), "Move.speed: 60000 is out of range");
    ExpectError(() => client.Send(new Everything { Text = "日本語" }), "9 bytes, over the limit of 8");
    ExpectError(() => new Client(new ClientOptions { Name = "a\0b" }).Dispose(), "NUL");
    ExpectError(() => new Client(new ClientOptions { Address = address }).Read<Avatar>(), "set ClientOptions.Schema");
    client.SetControls(new Move());
    ExpectError(() => client.Poll(), "whose step takes Move");
    client.StopControls();
    Expect(client.Poll() && client.ControlsSent == 0 && client.ControlsDropped == 0);
}

void AStructThatDiffersIsRefusedAtTheHandshake()
{
    string altered = Schema.Text.Replace("\"kind\":\"i16\"", "\"kind\":\"u16\"");
    using var client = new Client(new ClientOptions { Address = address, Schema = altered });
    Task joining = client.ConnectAsync();
    Until(client, () => joining.IsCompleted);
    Expect(joining.Exception?.InnerException is ClosedException { Code: CloseCode.Mismatch } refusal
           && refusal.Message.Contains("server has i16, client has u16"));
}

void ASeatOutlivesItsClient()
{
    using Client first = Join();
    Task closing = first.CloseAsync(keepSeat: true);
    Until(first, () => closing.IsCompleted);
    using Client second = Join(new ClientOptions { Seat = first.Seat });
    Expect(first.Status == ClientStatus.Closed && second.You == first.You);
}

void EventsComeInOrder()
{
    using var client = new Client(new ClientOptions { Address = address, Room = "events", WantsLevel = true });
    var heard = new List<string>();
    client.Connected += () => heard.Add("connected");
    client.Left += entity => heard.Add($"{entity.TypeName} left");
    client.Closed += reason => heard.Add($"{reason.Code}");
    int entered = 0;
    int levels = 0;
    client.Entered += entity => entered += entity.TypeName == "Avatar" && entity.Id == entity.Key ? 1 : 0;
    client.LevelChanged += () => ++levels;
    using (Client other = Join(new ClientOptions { Room = "events" })) Until(client, () => entered == 2);
    Until(client, () => heard.Count == 2);
    Task closing = client.CloseAsync();
    Until(client, () => closing.IsCompleted);
    Expect(heard is ["connected", "Avatar left", "Left"] && levels == 1 && client.GetLevel() is { Size.X: 100 });
}

void DisposingCancelsWhatWaits()
{
    Client client = Join();
    Task<Moved?> reply = client.AskAsync<Move, Moved>(new Move());
    client.Dispose();
    client.Dispose();
    Expect(reply.IsCanceled && !client.Poll());
    ExpectError(() => client.Send(new Move()), "destroyed");
}

async Task PublicRoomsAreListed() =>
    Expect((await Client.ListRoomsAsync(new ClientOptions { Address = address })).Contains("\"rooms\""));

void ThePrefabsFollowTheEntities()
{
    var component = new TickdEntities { prefabs = [new() { typeName = "Avatar", prefab = new() }] };
    UnityEngine.GameObject? avatar = null;
    component.Spawned += (_, spawned) => avatar = spawned;
    Client client = component.Join(new ClientOptions { Address = address, Schema = Schema.Text, Room = "unity" });
    while (avatar == null) component.SendMessage("Update");
    Expect(client.TryRead(client.You, out Avatar me) && me.Position.Y != 0);
    Expect(avatar.transform.localPosition == new UnityEngine.Vector3(me.Position.X, 0, -me.Position.Y));
    component.SendMessage("OnDestroy");
    Expect(avatar.IsDestroyed && !client.Poll());
}

void AFrameMakesNoGarbage()
{
    const int Frames = 300;
    using Client client = new Client(new ClientOptions { Address = args[1], Schema = CrowdGame.Schema.Text });
    Until(client, () => client.Read<Wanderer>().Length == 1000 && client.GetEntities().Length > 1000);
    var milliseconds = new double[Frames];
    float firstX = client.Read<Wanderer>()[0].Position.X;
    double firstTick = client.Tick;
    bool hasMoved = false;
    long before = GC.GetAllocatedBytesForCurrentThread();
    for (int frame = 0; frame < Frames; ++frame)
    {
        client.Poll(waitMs: 8);
        long start = Stopwatch.GetTimestamp();
        ReadOnlySpan<Wanderer> npcs = client.Read<Wanderer>(out ReadOnlySpan<Entity> entities);
        milliseconds[frame] = Stopwatch.GetElapsedTime(start).TotalMilliseconds;
        Expect(npcs.Length == 1000 && entities[999].Position.X == npcs[999].Position.X);
        hasMoved |= npcs[0].Position.X != firstX;
    }
    long garbage = GC.GetAllocatedBytesForCurrentThread() - before;
    Array.Sort(milliseconds);
    double median = milliseconds[Frames / 2];
    Console.WriteLine($"1,000 entities: {garbage} bytes of garbage in {Frames} frames, and {median:F2} ms a read");
    Expect(garbage == 0 && hasMoved && client.Tick > firstTick);
}

Client Join(ClientOptions? options = null)
{
    options ??= new ClientOptions();
    (options.Address, options.Name, options.Schema) = (address, "ada", Schema.Text);
    var client = new Client(options);
    Until(client, () => client.TryRead(client.You, out Avatar _));
    return client;
}

static void Until(Client client, Func<bool> condition)
{
    var waited = Stopwatch.StartNew();
    while (!condition())
    {
        Expect(waited.Elapsed.TotalSeconds < 60);
        client.Poll(waitMs: 5);
    }
}

static void Expect(bool holds, [CallerArgumentExpression(nameof(holds))] string what = "")
{
    if (!holds) throw new InvalidOperationException($"expected {what}");
}

static void ExpectError(Action action, string cause)
{
    try
    {
        action();
    }
    catch (TickdException error) when (error.Message.Contains(cause))
    {
        return;
    }
    throw new InvalidOperationException($"expected the error '{cause}'");
}
