#include "rig/pose.h"
#include "support/rigs.h"

#define QUARTER (PI / 2)

// The link "arm" stands at 1, 0, 0 and has the joint; "hand" is 1 further along X.
static const IkRig *arm_with(IkJointSource joint) {
    IkLinkSource links[] = {{.name = "arm", .local.position = {1, 0, 0}},
                            {.name = "hand", .parent = "arm", .local.position = {1, 0, 0}}};
    joint.link = "arm";
    return must_load(
        (IkRigSource){.links = links, .link_count = 2, .joints = &joint, .joint_count = 1});
}

static IkTransform hand_with(IkJointSource joint, IkPose pose) {
    const IkRig *rig = arm_with(joint);
    IkTransform hand = world_of(rig, "hand", pose);
    assert_at(world_of(rig, "hand", REST), 2, 0, 0);
    ik_rig_release(rig);
    return hand;
}

START_TEST(each_type_of_joint_moves_its_link) {
    IkJointSource joint = {.type = IK_JOINT_REVOLUTE, .axis = {0, 0, 3}};
    assert_at(hand_with(joint, VALUES(QUARTER)), 1, 1, 0);
    joint.type = IK_JOINT_PRISMATIC;
    assert_at(hand_with(joint, VALUES(0.5)), 2, 0, 0.5);
    joint.type = IK_JOINT_PLANAR;
    assert_at(hand_with(joint, VALUES(3, 4, QUARTER)), 4, 5, 0);
    joint.type = IK_JOINT_BALL;
    assert_at(hand_with(joint, VALUES(0, 5, 0, 5)), 1, 0, -1);
    joint.type = IK_JOINT_FLOATING;
    assert_at(hand_with(joint, VALUES(7, 8, 9, 0, 0, 1, 1)), 7, 9, 9);
}
END_TEST

START_TEST(a_joint_turns_about_its_pivot_by_the_difference_from_rest) {
    IkJointSource joint = {.type = IK_JOINT_REVOLUTE,
                           .axis = VEC3_Z,
                           .pivot = {-1, 0, 0},
                           .rest = (double[]){1},
                           .rest_count = 1};
    assert_at(hand_with(joint, VALUES(1 + QUARTER)), 0, 2, 0);
    joint = (IkJointSource){.type = IK_JOINT_BALL, .pivot = {-1, 0, 0}};
    assert_at(hand_with(joint, VALUES(0, 0, 1, 1)), 0, 2, 0);
}
END_TEST

typedef struct Matrix {
    double at[4][4];
} Matrix;

static Matrix times_transform(Matrix parent, IkTransform local) {
    double x = local.rotation.x, y = local.rotation.y, z = local.rotation.z, w = local.rotation.w;
    double scale[] = {local.scale.x, local.scale.y, local.scale.z, 1};
    Matrix product = {0};
    Matrix own = {
        {{1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w), local.position.x},
         {2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w), local.position.y},
         {2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y), local.position.z},
         {0, 0, 0, 1}}};
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++)
            for (int k = 0; k < 4; k++)
                product.at[i][j] += parent.at[i][k] * own.at[k][j] * scale[j];
    return product;
}

// Without shear, the reported transform is the whole matrix; with it, only the position is.
START_TEST(scaled_and_mirrored_chains_agree_with_matrices) {
    const Matrix identity = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
    const char *names[] = {"a", "b", "c", "d"};
    uint64_t seed = 3;
    for (int trial = 0; trial < 200; trial++) {
        bool shears = trial % 2;
        IkLinkSource links[4];
        Matrix expected = identity;
        for (int i = 0; i < 4; i++) {
            IkVec3 s = vec3_scale(random_vector(&seed), 2);
            IkTransform local = {.position = random_vector(&seed)};
            local.rotation = random_rotation(&seed);
            local.scale = shears ? s : (IkVec3){s.x, copysign(s.x, s.y), copysign(s.x, s.z)};
            links[i] =
                (IkLinkSource){names[i], i ? names[i - 1] : NULL, local, .source_index = IK_NONE};
            expected = times_transform(expected, local);
        }
        const IkRig *rig = must_load((IkRigSource){.links = links, .link_count = 4});
        Matrix actual = times_transform(identity, world_of(rig, "d", REST));
        for (int i = 0; i < 3; i++)
            for (int j = shears ? 3 : 0; j < 4; j++)
                ck_assert_double_eq_tol(actual.at[i][j], expected.at[i][j], 1e-11);
        ik_rig_release(rig);
    }
}
END_TEST

START_TEST(a_pose_can_move_and_scale_links_under_a_root) {
    const IkRig *rig = arm_with((IkJointSource){.type = IK_JOINT_BALL});
    IkPose pose = {.translated = (int[]){1},
                   .translations = (double[]){0, 1, 0},
                   .translated_count = 1,
                   .scaled = (int[]){0},
                   .scales = (double[]){1, 3, 1},
                   .scaled_count = 1};
    IkTransform root = {{0, 0, 5}, {0, 0, 2, 2}, {2, 2, 2}}, links[2];
    ck_assert_int_eq(ik_forward(rig, &pose, &root, links, NULL), IK_OK);
    assert_at(links[1], -6, 2, 5);
    assert_vector(links[1].scale, 2, 6, 2);
    ck_assert(ik__pose_reshapes(&pose) && !ik__pose_reshapes(&VALUES(1)));

    IkError error;
    root.rotation = (IkQuat){0};
    ck_assert_int_eq(ik_forward(rig, &pose, &root, links, &error), IK_INVALID_ARGUMENT);
    assert_contains(error.message, "root.rotation");
    ik_rig_release(rig);
}
END_TEST

START_TEST(a_unit_rotation_keeps_its_bits) {
    const IkRig *rig = arm_with((IkJointSource){.type = IK_JOINT_BALL});
    double given[4], kept[4];
    uint64_t seed = 4;
    for (int trial = 0; trial < 100; trial++) {
        quat_store(given, random_rotation(&seed));
        ik__pose_overlay(rig, &(IkPose){.values = given, .value_count = 4},
                         &(FullPose){.values = kept});
        ck_assert_mem_eq(given, kept, sizeof kept);
    }
    ik_rig_release(rig);
}
END_TEST

START_TEST(values_lie_over_a_clip) {
    IkRigSource source = source_of_example("character.bvh");
    const IkRig *rig = must_load(source);
    IkPose pose = VALUES(0, 0, 1, 1);
    pose.joints = (int[]){ik_rig_find_joint(rig, "left_hand")}, pose.joint_count = 1;
    pose.has_clip = true, pose.time = 0.25;
    IkVec3 played = world_of(rig, "left_hand", AT_TIME(0.25)).position;
    assert_at(world_of(rig, "left_hand", pose), played.x, played.y, played.z);
    assert_turned(
        world_of(rig, "left_hand", pose),
        quat_multiply(world_of(rig, "left_forearm", pose).rotation, quat_about(VEC3_Z, QUARTER)));
    ik_rig_release(rig);
    free((void *)source.content);
}
END_TEST

START_TEST(local_transforms_multiply_to_those_in_the_world) {
    IkRigSource source = source_of_example(_i ? "character.bvh" : "seven_axis.urdf");
    const IkRig *rig = must_load(source);
    IkPose pose = _i ? AT_TIME(0.25) : VALUES(0.1, 0.2, 0.3, -0.4, 0.5, 0.6, 0.7);
    IkTransform locals[64], worlds[64];
    ck_assert_int_le(rig->link_count, COUNT_OF(locals));
    ck_assert_int_eq(ik_forward_local(rig, &pose, locals, NULL), IK_OK);
    ck_assert_int_eq(ik_forward(rig, &pose, NULL, worlds, NULL), IK_OK);
    for (int i = 0; i < rig->link_count; i++) {
        int parent = rig->links[i].parent;
        IkTransform above = parent == IK_NONE ? TRANSFORM_IDENTITY : worlds[parent];
        IkVec3 at = vec3_add(above.position, quat_rotate(above.rotation, locals[i].position));
        assert_at(worlds[i], at.x, at.y, at.z);
        assert_turned(worlds[i], quat_multiply(above.rotation, locals[i].rotation));
    }
    ck_assert_int_eq(ik_forward_local(rig, &AT_TIME(NAN), locals, NULL), IK_INVALID_ARGUMENT);
    ik_rig_release(rig);
    free((void *)source.content);
}
END_TEST

START_TEST(bad_poses_are_refused_by_field) {
    const IkRig *rig = arm_with((IkJointSource){.type = IK_JOINT_BALL});
    const struct {
        IkPose pose;
        const char *message;
    } cases[] = {
        {VALUES(0, 0, 1), "start.values has 3 numbers"},
        {VALUES(0, 0, NAN, 1), "start.values: joint \"arm\" needs finite"},
        {VALUES(0, 0, 0, 0), "is zero"},
        {{.joints = (int[]){0}, .joint_count = 1}, "start.values has 0 numbers"},
        {{.joints = (int[]){1}, .joint_count = 1}, "start.joints[0]"},
        {{.joints = (int[]){0, 0}, .joint_count = 2}, "start.joints[1] repeats"},
        {{.has_clip = true}, "start.clip"},
        {{.time = NAN}, "start.time"},
        {{.time = 0.5}, "start.time is a time in a clip, but there is no clip"},
        {{.translated = (int[]){-1}, .translated_count = 1}, "start.translated[0]"},
        {{.scaled = (int[]){0}, .scales = (double[]){1, 1, 1e10}, .scaled_count = 1},
         "start.scales"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        IkError error;
        ck_assert_int_eq(ik__pose_check(rig, &cases[i].pose, "start", false, &error),
                         IK_INVALID_ARGUMENT);
        assert_contains(error.message, cases[i].message);
    }
    ik_rig_release(rig);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, each_type_of_joint_moves_its_link);
    tcase_add_test(tests, a_joint_turns_about_its_pivot_by_the_difference_from_rest);
    tcase_add_test(tests, scaled_and_mirrored_chains_agree_with_matrices);
    tcase_add_test(tests, a_pose_can_move_and_scale_links_under_a_root);
    tcase_add_test(tests, a_unit_rotation_keeps_its_bits);
    tcase_add_test(tests, values_lie_over_a_clip);
    tcase_add_loop_test(tests, local_transforms_multiply_to_those_in_the_world, 0, 2);
    tcase_add_test(tests, bad_poses_are_refused_by_field);
}
